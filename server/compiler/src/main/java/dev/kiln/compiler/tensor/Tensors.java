package dev.kiln.compiler.tensor;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Bufferization;
import dev.kiln.compiler.ops.Complex;
import dev.kiln.compiler.ops.Func;
import dev.kiln.compiler.ops.Linalg;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.ops.Op;
import dev.kiln.compiler.ops.Ub;
import dev.kiln.compiler.rewrite.Generalize;
import dev.kiln.compiler.rewrite.LowerAffine;
import dev.kiln.compiler.rewrite.Sizes;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Finds tensors, and brings the code that has them into the forms that MLIR's bufferization gets right. */
public final class Tensors {
    private static final List<String> DIALECTS = List.of("tensor.", "bufferization.", "linalg.", "tosa.");

    /** Marks a module that has had tensors, whose memory the runtime frees. */
    private static final String FOUND = "kiln.tensors";

    private Tensors() {}

    public static void find(Unit unit) {
        if (occurIn(unit)) {
            unit.module().setAttribute(FOUND, Attribute.unit(unit.scope()));
        } else {
            unit.module().removeAttribute(FOUND);
        }
    }

    public static boolean wereFound(Unit unit) {
        return unit.module().hasAttribute(FOUND);
    }

    private static boolean occurIn(Unit unit) {
        List<Operation> ops = unit.hostOps();
        return ops.stream().anyMatch(Tensors::mayStartOne) && ops.stream().anyMatch(Tensors::defines);
    }

    /** A quick look, which spares most programs one at all their values. */
    private static boolean mayStartOne(Operation op) {
        return op.hasPrefix(DIALECTS)
                || op.name().startsWith("sparse_tensor.")
                || ((op.is(Arith.CONSTANT) || op.is(Ub.POISON))
                        && op.result().type().isTensor())
                || (op.is(Func.FUNC) && Symbols.signature(op).toString().contains("tensor<"));
    }

    private static boolean defines(Operation op) {
        return Buffers.valuesOf(op).stream().anyMatch(value -> value.type().isTensor());
    }

    public static boolean isSparse(Type type) {
        return type.toString().contains("#sparse_tensor.encoding");
    }

    static List<Value> among(List<Value> values) {
        return values.stream().filter(value -> value.type().isTensor()).toList();
    }

    /** Bufferization knows only scf's loops as loops. In any other it would overwrite what the next iteration needs. */
    public static void prepare(Unit unit) {
        unit.scope().load("linalg");
        unit.scope().load("bufferization");
        IndexCasts.spellOut(unit);
        unit.hostOps().forEach(Tensors::spellOut);
        UnusedOutputs.drop(unit);
        PartialWrites.protect(unit);
        copyWrittenBuffers(unit);
        Tosa.lower(unit);
        LowerAffine.run(unit);
        for (Operation function : unit.hostOps(Func.FUNC)) {
            if (function.blocks().size() > 1 && function.walk().stream().anyMatch(Tensors::defines)) {
                function.runPasses("lift-cf-to-scf");
            }
        }
        unit.hostOps(Ub.POISON).stream().filter(Tensors::defines).forEach(Tensors::replacePoison);
    }

    /** MLIR takes a choice between whole tensors for an elementwise one, and crashes as it folds x - x of a dynamic size. */
    private static void spellOut(Operation op) {
        if (!op.hasPrefix(List.of("arith.", "math."))
                || !defines(op)
                || op.operands().isEmpty()) {
            return;
        }
        Type type = op.result().type();
        if (Op.of(op) instanceof Arith.Select select
                && !select.condition().type().isTensor()) {
            op.replaceWith(Emitter.before(op)
                    .choose(
                            select.condition(),
                            List.of(type),
                            _ -> List.of(select.trueValue()),
                            _ -> List.of(select.falseValue())));
        } else if (type.hasRank() && type.shape().contains(Type.DYNAMIC) && !isSparse(type)) {
            Generalize.elementwise(op);
        }
    }

    /** MLIR turns a load from a tensor's buffer into one from the tensor, even if the buffer has been written since. */
    public static void copyWrittenBuffers(Unit unit) {
        for (Operation op : unit.hostOps(Bufferization.TO_BUFFER)) {
            Value tensor = original(Bufferization.ToBuffer.of(op).tensor());
            Type type = op.result().type();
            if (type.isMemRef()
                    && type.memorySpace().isEmpty()
                    && !op.hasAttribute("read_only")
                    && Buffers.mayBeWritten(op.result())) {
                Emitter at = Emitter.before(op);
                List<Value> sizes = IntStream.range(0, type.rank())
                        .filter(i -> type.shape().get(i) == Type.DYNAMIC)
                        .mapToObj(i -> Sizes.of(at, tensor, i))
                        .toList();
                Value copy = at.allocate(Memref.ALLOC, memrefFor(tensor.type()), sizes, List.of());
                store(at, tensor, copy);
                op.replaceWith(List.of(at.convert(Memref.CAST, copy, type)));
            }
        }
    }

    /** What a tensor is a copy of, or else itself. */
    private static Value original(Value tensor) {
        return Bufferization.AllocTensor.defining(tensor)
                .flatMap(Bufferization.AllocTensor::copy)
                .orElse(tensor);
    }

    /** For a ranked tensor, or a number. */
    static Type memrefFor(Type type) {
        String sizes = type.isTensor()
                ? type.shape().stream()
                        .map(size -> size == Type.DYNAMIC ? "?x" : size + "x")
                        .collect(Collectors.joining())
                : "";
        return type.scope().type("memref<" + sizes + type.element() + ">");
    }

    static void store(Emitter at, Value tensor, Value memref) {
        at.create(at.state(Bufferization.MATERIALIZE_IN_DESTINATION)
                .attribute("writable", Attribute.unit(at.scope()))
                .operands(tensor, memref));
    }

    /** A loop may copy such a tensor without using it, and the sanitizer would object to reads of unwritten memory. */
    private static void replacePoison(Operation op) {
        Emitter at = Emitter.before(op);
        if (op.result().type().hasRank()) {
            Value empty = Sizes.emptyTensor(at, op.result().type(), _ -> at.index(0));
            op.replaceWith(List.of(empty.type().element().part().isScalar() ? fillWithZeros(at, empty) : empty));
        }
    }

    /** The same elements in memory of their own. */
    public static Value copy(Emitter at, Value tensor) {
        return at.create(at.state(Bufferization.ALLOC_TENSOR)
                        .operandGroups(List.of(List.of(), List.of(tensor), List.of()))
                        .results(tensor.type()))
                .result();
    }

    /** For a tensor of numbers. */
    public static Value fillWithZeros(Emitter at, Value tensor) {
        Type element = tensor.type().element();
        Type part = element.part();
        Value zero = at.constant(part.isFloat() ? Attribute.floating(part, 0) : Attribute.integer(part, 0));
        return fill(at, element.isComplex() ? Complex.create(at, element, zero, zero) : zero, tensor);
    }

    public static Value fill(Emitter at, Value element, Value tensor) {
        Operation fill = at.create(at.state(Linalg.FILL)
                .operandGroups(List.of(List.of(element), List.of(tensor)))
                .results(tensor.type())
                .regions(1));
        fill.addImpliedBody();
        return fill.result();
    }
}
