package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** MLIR's own passes that both host and device code need. Each runs only if the code has an op for it. */
public final class StockPasses {
    private record Step(Predicate<String> wantedBy, String passes) {}

    private static final Set<String> VIEWS = Set.of("memref.subview", "memref.expand_shape", "memref.collapse_shape");

    private static final List<Step> TO_FEWER_OPS = List.of(
            new Step("gpu.launch"::equals, "gpu-launch-sink-index-computations,gpu-kernel-outlining"),
            new Step("scf.forall"::equals, "scf-forall-to-parallel"),
            new Step("memref.realloc"::equals, "expand-realloc"));

    private static final List<Step> TO_BRANCHES = List.of(
            new Step(name -> name.startsWith("complex."), "convert-complex-to-standard"),
            new Step("vector.mask"::equals, "func.func(lower-vector-mask)"),
            new Step("vector.multi_reduction"::equals, "func.func(lower-vector-multi-reduction)"),
            new Step(
                    name -> name.startsWith("vector.transfer_"),
                    "convert-vector-to-scf{full-unroll=true},lower-affine"),
            new Step("memref.reshape"::equals, "memref-expand"),
            new Step(VIEWS::contains, "expand-strided-metadata,lower-affine"),
            new Step(name -> name.startsWith("scf.") || name.startsWith("vector.transfer_"), "convert-scf-to-cf"));

    private StockPasses() {}

    /** Leaves one op for each of launching a kernel, looping in parallel, and allocating. */
    public static void simplify(Unit unit) {
        run(unit.module(), TO_FEWER_OPS);
    }

    /** Removes views and structured control flow, and then runs the passes that {@code conversion} picks for the ops. */
    public static void lower(Operation module, Function<Set<String>, String> conversion) {
        run(module, TO_BRANCHES);
        module.runPasses(conversion.apply(opNames(module)));
        ExpandAtomics.swapBits(module);
    }

    private static void run(Operation module, List<Step> steps) {
        Set<String> names = opNames(module);
        String passes = steps.stream()
                .filter(step -> names.stream().anyMatch(step.wantedBy))
                .map(Step::passes)
                .collect(Collectors.joining(","));
        if (!passes.isEmpty()) {
            module.runPasses(passes);
        }
    }

    private static Set<String> opNames(Operation module) {
        return module.walk().stream().map(Operation::name).collect(Collectors.toSet());
    }

    /** An op that translation to LLVM IR cannot take, among a module and its ops. A mere cast is the last choice. */
    public static Optional<Operation> leftover(List<Operation> moduleAndOps) {
        return moduleAndOps.stream()
                .skip(1)
                .filter(op -> !op.name().startsWith("llvm.") && !op.name().startsWith("nvvm."))
                .min(Comparator.comparing(op -> op.is("builtin.unrealized_conversion_cast")));
    }
}
