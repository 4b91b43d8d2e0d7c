package dev.kiln.compiler.sparse;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.Generalize;
import dev.kiln.compiler.rewrite.Sizes;
import dev.kiln.compiler.tensor.Tensors;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Readies the outputs of ops for MLIR's sparsifier, which writes them in place. */
final class SparseOutputs {
    private static final Set<String> ADDITIONS = Set.of("arith.addf", "arith.addi", "complex.add");

    private static final Pattern LEVEL = Pattern.compile("(d\\d+[^:,]*) :");

    private SparseOutputs() {}

    static List<Operation> generics(Unit unit) {
        return unit.hostOps("linalg.generic").stream()
                .filter(SparseOutputs::takesSparse)
                .toList();
    }

    static boolean takesSparse(Operation op) {
        return op.operands().stream().map(Value::type).anyMatch(Tensors::isSparse);
    }

    /** Whether the op's body says by itself what an entry that is not stored means. */
    static boolean speaksOfAbsence(Operation op) {
        return !op.walkPrefixed("sparse_tensor.").isEmpty();
    }

    /** Whether a generic op with one result computes each element of it once. */
    static boolean isElementwise(Operation op) {
        return op.attribute("indexing_maps").asArray().getLast().asAffineMap().isPermutation();
    }

    /** An output cannot gain or lose entries beside those that it starts from. So it starts from none. */
    static void startEmpty(Unit unit) {
        for (Operation op : generics(unit)) {
            Value output = op.operands().getLast();
            boolean sparse = Tensors.isSparse(output.type());
            if (op.results().size() != 1 || (sparse && isEmpty(output))) {
                continue;
            }
            List<Value.Use> uses = op.body().arguments().getLast().uses();
            if (isElementwise(op)) {
                if (sparse || (!uses.isEmpty() && !speaksOfAbsence(op))) {
                    readAsInput(op, output);
                }
            } else if (sparse
                    && uses.size() == 1
                    && ADDITIONS.contains(uses.getFirst().user().name())
                    && uses.getFirst()
                            .user()
                            .results()
                            .equals(op.body().operations().getLast().operands())) {
                split(op, output, uses.getFirst().user().name());
            }
        }
    }

    private static Value emptyLike(Emitter at, Value tensor) {
        return Sizes.emptyTensor(at, tensor.type(), i -> Sizes.of(at, tensor, i));
    }

    private static void readAsInput(Operation op, Value output) {
        Emitter at = Emitter.before(op);
        List<Value> old = op.body().arguments();
        if (old.getLast().uses().isEmpty()) {
            op.setOperand(old.size() - 1, emptyLike(at, output));
            return;
        }
        var maps = new ArrayList<>(op.attribute("indexing_maps").asArray());
        maps.add(maps.getLast());
        Operation wider = at.create(at.state(op.name())
                .operandGroups(List.of(op.operands(), List.of(emptyLike(at, output))))
                .attribute("indexing_maps", Attribute.array(at.scope(), maps))
                .attribute("iterator_types", op.attribute("iterator_types"))
                .results(output.type())
                .regions(1));
        Emitter body = at.inNewBlock(
                wider,
                0,
                wider.operands().stream().map(each -> each.type().element()).toList());
        IntStream.range(0, old.size())
                .forEach(
                        i -> old.get(i).replaceUsesWith(body.block().arguments().get(i)));
        op.body().operations().forEach(body::move);
        op.replaceWith(wider.results());
    }

    /** What a sum starts from is added afterwards. */
    private static void split(Operation op, Value output, String addition) {
        Emitter at = Emitter.before(op);
        op.setOperand(op.operands().size() - 1, emptyLike(at, output));
        List<Value.Use> uses = op.result().uses();
        Value sum = Emitter.after(op).binary(addition, output, op.result());
        uses.forEach(use -> use.user().setOperand(use.position(), sum));
        Generalize.elementwise(sum.definition().orElseThrow());
    }

    /** Gives each op that will write in place a tensor that nothing else sees. */
    static void makeExclusive(Unit unit) {
        for (Operation op : unit.hostOps()) {
            List<Value> operands = op.operands();
            if (!takesSparse(op)) {
                continue;
            }
            switch (op.name()) {
                case "linalg.generic" ->
                    IntStream.range(op.operandGroups().getFirst().size(), operands.size())
                            .filter(i -> operands.get(i).type().isTensor())
                            .forEach(i -> renew(op, i));
                case "tensor.insert" -> claim(op, 1);
                case "sparse_tensor.compress" -> claim(op, 4);
                default -> {}
            }
        }
    }

    private static void renew(Operation op, int position) {
        Emitter at = Emitter.before(op);
        Value tensor = op.operand(position);
        if (isEmpty(tensor)) {
            op.setOperand(position, at.copy(tensor.definition().orElseThrow()).result());
        } else if (!Tensors.isSparse(tensor.type()) || storesDimensionsInOrder(tensor.type())) {
            op.setOperand(position, Tensors.copy(at, tensor));
        } else {
            op.setOperand(position, at.op("builtin.unrealized_conversion_cast", tensor.type(), tensor));
            Generalize.elementwise(op.operand(position).definition().orElseThrow());
        }
    }

    /** MLIR can copy only such a tensor as a whole. */
    private static boolean storesDimensionsInOrder(Type type) {
        List<String> levels = LEVEL.matcher(type.toString().replaceFirst(".*->", ""))
                .results()
                .map(level -> level.group(1))
                .toList();
        return IntStream.range(0, levels.size()).allMatch(i -> levels.get(i).equals("d" + i));
    }

    /** A chain of insertions, through loops and branches too, needs a copy only where it starts or forks. */
    private static void claim(Operation op, int position) {
        Value tensor = op.operand(position);
        Operation user = op;
        while (!user.block().equals(tensor.block()) && user.block().owner().is("scf.if")) {
            user = user.block().owner();
        }
        Operation last = user;
        boolean alone = user.block().equals(tensor.block())
                && tensor.uses().stream()
                        .map(Value.Use::user)
                        .allMatch(other -> other.equals(op)
                                || other.is("sparse_tensor.expand")
                                || (last.contains(other) && !other.block().equals(op.block())));
        Operation owner = tensor.block().owner();
        if (!alone || (tensor.definition().isEmpty() && !owner.is("scf.for"))) {
            renew(op, position);
        } else if (tensor.definition().isEmpty()) {
            claim(owner, 2 + tensor.block().arguments().indexOf(tensor));
        }
    }

    static boolean isEmpty(Value tensor) {
        return tensor.definition()
                .filter(op -> op.is("tensor.empty")
                        || (op.is("bufferization.alloc_tensor")
                                && op.operandGroups().get(1).isEmpty()))
                .isPresent();
    }
}
