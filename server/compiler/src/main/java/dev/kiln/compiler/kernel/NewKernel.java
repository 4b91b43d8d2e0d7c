package dev.kiln.compiler.kernel;

import dev.kiln.compiler.analysis.Views;
import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Launch;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Templates;
import dev.kiln.compiler.ir.Traps;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.internal.Failure;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Location;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;

/** A kernel that is being generated. Its code may use the host's values; {@link #launch} makes them its arguments. */
public final class NewKernel {
    public static final int THREADS = 256;

    private static final String REMADE = "kiln.remade";

    private final Unit unit;
    private final int blockSize;
    private final Operation function;
    private final Emitter body;
    private final Map<Value, Value> inside = new HashMap<>();
    private final List<Value> arguments = new ArrayList<>();
    private final Map<Value, String> meanings = new HashMap<>();
    private final Map<Operation, List<Value>> functionArguments = new HashMap<>();
    private final Set<Value> optional = new HashSet<>();
    private int maxBlocks = Integer.MAX_VALUE;

    /** An empty kernel for {@code loop}, named after its function. */
    public NewKernel(Unit unit, Operation loop, String suffix) {
        this(unit, loop, suffix, THREADS);
    }

    public NewKernel(Unit unit, Operation loop, String suffix, int blockSize) {
        this.unit = unit;
        this.blockSize = blockSize;
        function = Templates.emptyKernel(
                unit, loop.location(), Symbols.functionOf(loop).symbol() + suffix, blockSize, List.of());
        body = Emitter.atEnd(function.body(), loop.location());
    }

    /** Has each kernel that uses this view make it itself, so that its parameters are still the program's own memrefs. */
    public static void remakeInside(Value view) {
        view.definition()
                .orElseThrow()
                .setAttribute(REMADE, Attribute.unit(view.type().scope()));
    }

    /** What a kernel takes in order to have this memref. */
    public static Value passed(Value memref) {
        return memref.definition().filter(op -> op.hasAttribute(REMADE)).isPresent() ? Views.source(memref) : memref;
    }

    public Operation function() {
        return function;
    }

    public Emitter body() {
        return body;
    }

    /** This thread's number in the grid. */
    public Value thread() {
        return body.add(body.multiply(body.id(Gpu.BLOCK_ID, "x"), body.index(blockSize)), body.id(Gpu.THREAD_ID, "x"));
    }

    /** How many threads the grid has. */
    public Value threads() {
        return body.multiply(body.id(Gpu.GRID_DIM, "x"), body.index(blockSize));
    }

    /** Holds the kernel to so few registers that a multiprocessor has room for this many blocks. */
    public void fit(int blocks) {
        function.setAttribute("nvvm.minctasm", Attribute.integer(body.type("i32"), blocks));
    }

    /** Tells clients that more blocks would give a wrong result. */
    public void limitBlocks(int most) {
        maxBlocks = most;
    }

    /** Says what a host value stands for, in case it becomes an argument. */
    public void explain(Value value, String meaning) {
        meanings.put(value, meaning);
    }

    /** Lets the memrefs that {@code loop} uses only in branches and inner loops be ones that are freed, or do not exist. */
    public void excuseGuarded(ParallelLoop loop) {
        loop.op().walk().forEach(op -> Buffers.buffers(op.operands()).forEach(memref -> optional.add(passed(memref))));
        loop.body().stream()
                .filter(op -> op.effects().accesses())
                .forEach(op -> op.operands().forEach(operand -> optional.remove(passed(operand))));
        optional.removeIf(value -> !value.type().isMemRef());
    }

    /** Passes a host value as a parameter of another type. These come before all others. */
    public Value addParameter(Value value, Type type) {
        arguments.add(value);
        return function.body().addArgument(type);
    }

    /** For a kernel that is right only with one block. */
    public void launchOneBlock(Emitter host, String purpose) {
        limitBlocks(1);
        launch(host, host.index(1), purpose + " Launch one block.");
    }

    public void launch(Emitter host, Value blocks, String description) {
        launch(host, blocks, 0, description);
    }

    /**
     * Ends the kernel, and launches it at {@code host} with so much dynamic shared memory. An equal kernel that exists
     * already takes its place, so nothing may use {@link #function} or its values afterwards.
     */
    public void launch(Emitter host, Value blocks, int sharedBytes, String description) {
        Gpu.returnOp(body, List.of());
        Reciprocals.use(function, host, !unit.request().target().isEmpty())
                .forEach(value -> explain(value, "2^64 - 1, divided by a size that the kernel divides by"));
        Emitter start = Emitter.atStart(function.body(), function.location());
        function.walk().forEach(op -> bringOperands(op, start));
        function.setAttribute(
                "function_type",
                Attribute.of(Type.function(
                        host.scope(), Emitter.types(function.body().arguments()), List.of())));
        Location origin = function.location();
        Operation kernel = unit.generated()
                .add(
                        function,
                        new Unit.Description(
                                description,
                                arguments.stream().map(this::meaning).toList(),
                                maxBlocks));
        Operation launch = Launch.emit(host, kernel, blocks, blockSize, sharedBytes, arguments);
        launch.setLocation(origin);
        long[] unsure = LongStream.range(0, arguments.size())
                .filter(i -> optional.contains(arguments.get((int) i)))
                .toArray();
        if (unsure.length > 0) {
            launch.setAttribute(Launch.OPTIONAL, Attribute.denseI64(host.scope(), unsure));
        }
    }

    private void bringOperands(Operation op, Emitter start) {
        List<Value> operands = op.operands();
        for (int i = 0; i < operands.size(); i++) {
            if (!function.defines(operands.get(i))) {
                op.setOperand(i, bring(operands.get(i), start));
            }
        }
    }

    /** Constants, arithmetic on constant floats, memrefs' sizes and some views are made again in the kernel; any other value is passed. */
    private Value bring(Value value, Emitter start) {
        Value known = inside.get(value);
        if (known != null) {
            return known;
        }
        Optional<Operation> cheap = value.definition()
                .filter(op -> Constants.isConstant(op)
                        || isSizeOfMemref(op)
                        || isFormulaOfFloats(op)
                        || op.hasAttribute(REMADE));
        Value brought;
        if (cheap.isPresent()) {
            cheap.get().operands().forEach(operand -> bring(operand, start));
            Operation copy = start.copy(cheap.get());
            bringOperands(copy, start);
            brought = copy.result();
        } else {
            arguments.add(value);
            brought = function.body().addArgument(value.type());
        }
        inside.put(value, brought);
        return brought;
    }

    /** A launch plan could not compute it. */
    private static boolean isFormulaOfFloats(Operation op) {
        return op.results().size() == 1
                && op.operands().stream().anyMatch(operand -> operand.type().isFloat())
                && Traps.isHarmless(op)
                && op.name().startsWith("arith.")
                && op.operands().stream()
                        .allMatch(operand -> operand.definition()
                                .filter(Constants::isConstant)
                                .isPresent());
    }

    /** The size of a memref that the kernel does not use is passed, or the whole memref would go to the device. */
    private boolean isSizeOfMemref(Operation op) {
        return Memref.Dim.match(op)
                .map(Memref.Dim::source)
                .filter(memref -> inside.containsKey(memref)
                        || memref.uses().stream().anyMatch(use -> function.contains(use.user())))
                .isPresent();
    }

    private String meaning(Value value) {
        String given = meanings.get(value);
        if (given != null) {
            return given;
        }
        Operation owner = value.definition().orElseGet(() -> value.block().owner());
        if (value.definition().isEmpty()
                && Symbols.isFunction(owner)
                && value.block().equals(owner.body())) {
            return "argument "
                    + functionArguments
                            .computeIfAbsent(owner, _ -> owner.body().arguments())
                            .indexOf(value) + " of @" + owner.symbol();
        }
        var site = unit.sources().site(owner);
        return Failure.describe(site.toBuilder()
                .setMessage("a value from '" + site.getOpName() + "'")
                .build());
    }
}
