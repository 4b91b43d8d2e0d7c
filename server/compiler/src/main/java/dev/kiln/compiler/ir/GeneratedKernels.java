package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Cf;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;

/** The kernels that Kiln has generated for one program: their gpu.module, what they do, and which of them are equal. */
public final class GeneratedKernels {
    /** Marks a division of the program's own, which a run checks. */
    public static final String CHECKED_DIVISION = "kiln.division";

    /** Marks an atomic op, or a kernel of such ops, whose blocks the CPU device may still share among its threads. */
    public static final String ANY_ORDER = "kiln.any_order";

    private static final String NAME = "sym_name";

    /** The ops that name a global, and the attribute by which each does. */
    private static final Map<String, String> REFERENCES =
            Map.of(Memref.GET_GLOBAL, "name", Llvm.MLIR_ADDRESSOF, "global_name");

    /** What equal kernels have in common, and is quick to compare. */
    private record Outline(String purpose, Attribute type, int ops, int globals) {}

    /** A kernel, and the globals that it uses in the order of their first uses. */
    private record Candidate(Operation kernel, List<Operation> globals) {}

    private final Operation program;
    private final boolean shares;
    private final Map<String, Unit.Description> descriptions = new HashMap<>();
    private final Map<Outline, List<Candidate>> candidates = new HashMap<>();
    private String moduleName = "";

    /** Without {@code shares}, each kernel keeps the locations of its own ops. */
    GeneratedKernels(Operation program, boolean shares) {
        this.program = program;
        this.shares = shares;
    }

    /** Made on first use. */
    Operation module() {
        if (moduleName.isEmpty()) {
            moduleName = Symbols.fresh(program, "generated");
            program.setAttribute("gpu.container_module", Attribute.unit(program.scope()));
            Emitter top = Emitter.atEnd(program.body(), program.location());
            top.create(top.state(Gpu.MODULE)
                            .attribute(NAME, top.string(moduleName))
                            .regions(1))
                    .region(0)
                    .addBlock(List.of());
        }
        return Symbols.find(program, List.of(moduleName)).orElseThrow();
    }

    public boolean isModule(String name) {
        return name.equals(moduleName);
    }

    void describe(Operation kernel, Unit.Description description) {
        descriptions.put(kernel.symbol(), description);
    }

    /** Empty for a kernel that the user wrote. */
    public Optional<Unit.Description> description(Operation kernel) {
        return Optional.ofNullable(descriptions.get(kernel.symbol()))
                .filter(_ -> isModule(kernel.block().owner().symbol()));
    }

    /** Takes in a finished kernel, and returns the one to launch. If that is an earlier one, the new one is erased. */
    public Operation add(Operation kernel, Unit.Description description) {
        List<Operation> ops = kernel.walk();
        if (mayShare(ops)) {
            List<Operation> references =
                    ops.stream().filter(op -> REFERENCES.containsKey(op.name())).toList();
            List<Attribute> names =
                    references.stream().map(GeneratedKernels::referent).toList();
            List<Attribute> distinct = names.stream().distinct().toList();
            var added = new Candidate(
                    kernel,
                    distinct.stream()
                            .map(name -> Symbols.find(kernel.block().owner(), name.asSymbolPath()))
                            .flatMap(Optional::stream)
                            .toList());
            List<Candidate> similar = candidates.computeIfAbsent(
                    new Outline(
                            description.kernel(), kernel.attribute("function_type"), ops.size(), added.globals.size()),
                    _ -> new ArrayList<>());
            for (Candidate earlier : similar) {
                if (areEqual(added, earlier, references)) {
                    kernel.erase();
                    added.globals.stream()
                            .filter(global -> !earlier.globals.contains(global))
                            .forEach(Operation::erase);
                    descriptions.merge(earlier.kernel.symbol(), description, GeneratedKernels::merge);
                    return earlier.kernel;
                }
                for (int i = 0; i < references.size(); i++) {
                    refer(references.get(i), names.get(i));
                }
            }
            similar.add(added);
        }
        describe(kernel, description);
        return kernel;
    }

    /** Whether one kernel may stand for several that have these ops. */
    public boolean mayShare(List<Operation> ops) {
        return shares && ops.stream().noneMatch(GeneratedKernels::mayBeBlamed);
    }

    /** Notes which of a kernel's arguments differ in a copy of its launch. */
    public void noteRelaunch(Launch first, Launch copy) {
        descriptions.computeIfPresent(
                first.kernel().getLast(),
                (_, description) -> withCaveats(
                        description,
                        i -> !first.arguments().get(i).equals(copy.arguments().get(i))));
    }

    /** An error names such an op by its location, which a shared kernel has for its first launch only. */
    private static boolean mayBeBlamed(Operation op) {
        return op.is(Cf.ASSERT) || op.is(Kiln.FAIL) || (Traps.mayTrap(op) && op.hasAttribute(CHECKED_DIVISION));
    }

    /** It may leave the {@code references} of the added kernel pointing at the earlier one's globals. */
    private static boolean areEqual(Candidate added, Candidate earlier, List<Operation> references) {
        var counterparts = new HashMap<Attribute, Attribute>();
        for (int i = 0; i < added.globals.size(); i++) {
            Operation global = added.globals.get(i);
            Operation counterpart = earlier.globals.get(i);
            if (!areEqualButForNames(global, counterpart)) {
                return false;
            }
            counterparts.put(referenceTo(global), referenceTo(counterpart));
        }
        references.forEach(op -> refer(op, counterparts.getOrDefault(referent(op), referent(op))));
        return areEqualButForNames(added.kernel, earlier.kernel);
    }

    private static boolean areEqualButForNames(Operation op, Operation other) {
        Attribute name = op.attribute(NAME);
        op.setAttribute(NAME, other.attribute(NAME));
        boolean equal = op.isEquivalentTo(other);
        op.setAttribute(NAME, name);
        return equal;
    }

    private static Attribute referenceTo(Operation global) {
        return Attribute.symbol(global.scope(), List.of(global.symbol()));
    }

    private static Attribute referent(Operation reference) {
        return reference.attribute(Objects.requireNonNull(REFERENCES.get(reference.name())));
    }

    private static void refer(Operation reference, Attribute global) {
        reference.setAttribute(Objects.requireNonNull(REFERENCES.get(reference.name())), global);
    }

    /** Keeps what each argument stands for in the first launch, and says where that does not hold for all. */
    private static Unit.Description merge(Unit.Description first, Unit.Description later) {
        return withCaveats(
                first, i -> !first.arguments().get(i).equals(later.arguments().get(i)));
    }

    private static Unit.Description withCaveats(Unit.Description first, IntPredicate varies) {
        String caveat = ", in the first launch; others pass other values";
        var meanings = new ArrayList<String>();
        for (int i = 0; i < first.arguments().size(); i++) {
            String meaning = first.arguments().get(i);
            meanings.add(meaning.endsWith(caveat) || !varies.test(i) ? meaning : meaning + caveat);
        }
        return new Unit.Description(first.kernel(), meanings, first.maxBlocks());
    }
}
