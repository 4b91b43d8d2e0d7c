package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.ByteFloatMma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * The CPU device's tensor cores. The lanes of a warp lay their operands on a table, wait for each other, and each takes or
 * computes its own results. mma.sync, ldmatrix and stmatrix share elements among lanes as the PTX manual says. wmma keeps
 * that secret, so here each lane simply has a run of them.
 */
final class CpuMatrices {
    /** Where the second factor starts on the table. Both lie with k along memory. */
    private static final int SECOND_FACTOR = 1024;

    static final int TILE = 8;

    private record Cell(Value row, Value column) {}

    /** A lane's elements of one matrix, and where each belongs. */
    private record Share(Fragments fragments, List<Value> elements, IntFunction<Cell> cells) {}

    private final Emitter at;
    private final Operation op;
    private final Value lane;
    private final Value table;

    private CpuMatrices(Emitter at, Operation op) {
        this.at = at;
        this.op = op;
        lane = at.op(Arith.EXTUI, at.type("i64"), at.op(Nvvm.READ_PTX_SREG_LANEID, at.type("i32")));
        table = CpuCalls.value(at, "table", at.type("!llvm.ptr"));
    }

    static boolean covers(Operation op) {
        return switch (op.name()) {
            case Nvvm.WMMA_LOAD, Nvvm.WMMA_STORE, Nvvm.WMMA_MMA -> true;
            case Nvvm.LDMATRIX, Nvvm.STMATRIX ->
                op.attribute("eltType").toString().endsWith("<b16>");
            // The oldest shape for f16 is four products at once.
            case Nvvm.MMA_SYNC ->
                factorKind(op, "A").matches("b?f16|tf32|f64|[su][48]")
                        && !(factorKind(op, "A").equals("f16") && shape(op)[0] == TILE);
            default -> ByteFloatMma.of(op).isPresent();
        };
    }

    static List<Value> standIn(Emitter at, Operation op) {
        var warp = new CpuMatrices(at, op);
        warp.meet();
        List<Value> results = switch (op.name()) {
            case Nvvm.WMMA_LOAD -> List.of(warp.load());
            case Nvvm.WMMA_STORE -> warp.store();
            case Nvvm.WMMA_MMA -> List.of(warp.multiplyOpaque());
            case Nvvm.LDMATRIX -> List.of(warp.loadTiles());
            case Nvvm.STMATRIX -> warp.storeTiles();
            default -> List.of(warp.multiplySync());
        };
        warp.meet();
        return results;
    }

    private static String factorKind(Operation op, String factor) {
        return op.findAttribute("multiplicand" + factor + "PtxType")
                .map(Fragments::kind)
                .orElseGet(() -> op.operand(0).type().element().toString());
    }

    /** m, n and k. */
    static int[] shape(Operation op) {
        if (op.is(Llvm.CALL_INTRINSIC)) {
            return new int[] {2 * TILE, TILE, 4 * TILE};
        }
        return op.hasAttribute("shape")
                ? Arrays.stream(op.attribute("shape").toString().split("\\D+", -1))
                        .filter(digits -> !digits.isEmpty())
                        .mapToInt(Integer::parseInt)
                        .toArray()
                : "mnk"
                        .chars()
                        .map(name ->
                                (int) op.attribute(Character.toString(name)).asLong())
                        .toArray();
    }

    private Value multiplySync() {
        Optional<ByteFloatMma> bytes = ByteFloatMma.of(op);
        List<List<Value>> operands =
                bytes.map(mma -> List.of(mma.a(), mma.b(), mma.sums())).orElseGet(op::operandGroups);
        var a = new Fragments(at, bytes.map(ByteFloatMma::left).orElseGet(() -> factorKind(op, "A")));
        var b = new Fragments(at, bytes.map(ByteFloatMma::right).orElseGet(() -> factorKind(op, "B")));
        Fragments c = accumulator(operands.get(2).getFirst().type());
        int run = a.perRegister();
        Value group = over(lane, 4);
        Value member = modulo(lane, 4);
        return multiply(
                new Share(
                        a,
                        a.unpack(operands.get(0)),
                        i -> new Cell(
                                linear(group, 1, i / run % 2 * TILE),
                                linear(member, run, i / run / 2 * 4 * run + i % run))),
                new Share(
                        b,
                        b.unpack(operands.get(1)),
                        i -> new Cell(linear(member, run, i / run * 4 * run + i % run), group)),
                new Share(
                        c,
                        c.unpack(operands.get(2)),
                        i -> new Cell(linear(group, 1, i / 2 * TILE), linear(member, 2, i % 2))));
    }

    private Fragments accumulator(Type register) {
        return new Fragments(
                at, register.isInteger() ? "s32" : register.element().toString());
    }

    private Value multiplyOpaque() {
        int[] mnk = shape(op);
        var factor = new Fragments(at, Fragments.kind(op.attribute("eltypeA")));
        var c = new Fragments(at, Fragments.kind(op.attribute("eltypeB")));
        List<Value> operands = op.operands();
        int factors = operands.size() - Fragments.registers(op.result().type()).size();
        // Whatever the shape, each factor of f16 has the same number of registers, and repeats its elements to fill
        // them.
        int first = factor.kind().equals("f16") ? factors / 2 : factors * mnk[0] / (mnk[0] + mnk[1]);
        return multiply(
                opaque(factor, operands.subList(0, first), mnk[0], mnk[2], isColumnMajor("layoutA")),
                opaque(factor, operands.subList(first, factors), mnk[2], mnk[1], isColumnMajor("layoutB")),
                opaque(c, operands.subList(factors, operands.size()), mnk[0], mnk[1], false));
    }

    private Share opaque(Fragments fragments, List<Value> registers, int rows, int columns, boolean columnMajor) {
        List<Value> elements = fragments.unpack(registers);
        return new Share(fragments, elements, opaqueCells(elements.size(), rows, columns, columnMajor));
    }

    private IntFunction<Cell> opaqueCells(int count, int rows, int columns, boolean columnMajor) {
        return i -> {
            Value position = modulo(linear(lane, count, i), rows * columns);
            return columnMajor
                    ? new Cell(modulo(position, rows), over(position, rows))
                    : new Cell(over(position, columns), modulo(position, columns));
        };
    }

    private Value multiply(Share a, Share b, Share c) {
        int k = shape(op)[2];
        for (int i = 0; i < a.elements.size(); i++) {
            Cell cell = a.cells.apply(i);
            put(a.fragments.widen(a.elements.get(i)), at.add(linear(cell.row, k, 0), cell.column));
        }
        for (int i = 0; i < b.elements.size(); i++) {
            Cell cell = b.cells.apply(i);
            put(b.fragments.widen(b.elements.get(i)), at.add(linear(cell.column, k, SECOND_FACTOR), cell.row));
        }
        meet();
        Type wide = at.type("f64");
        Type result = op.result().type();
        Fragments d = accumulator(Fragments.registers(result).getFirst());
        boolean saturate = op.findAttribute("intOverflowBehavior")
                .filter(mode -> mode.toString().contains("satfinite"))
                .isPresent();
        return d.pack(
                each(c.elements.size(), i -> {
                    Cell cell = c.cells.apply(i);
                    Value row = Pointers.element(at, table, wide, linear(cell.row, k, 0));
                    Value column = Pointers.element(at, table, wide, linear(cell.column, k, SECOND_FACTOR));
                    Value dot = CpuCalls.value(at, "dot", wide, row, column, number(k));
                    return d.narrow(at.binary(Arith.ADDF, c.fragments.widen(c.elements.get(i)), dot), saturate);
                }),
                result);
    }

    private Value load() {
        var fragments = new Fragments(at, Fragments.kind(op.attribute("eltype")));
        int count = Fragments.registers(op.result().type()).size() * fragments.perRegister();
        int[] mnk = shape(op);
        IntFunction<Cell> cells = switch (Fragments.kind(op.attribute("frag"))) {
            case "a" -> opaqueCells(count, mnk[0], mnk[2], isColumnMajor("layout"));
            case "b" -> opaqueCells(count, mnk[2], mnk[1], isColumnMajor("layout"));
            default -> opaqueCells(count, mnk[0], mnk[1], false);
        };
        Type element = fragments.element();
        return fragments.pack(
                each(count, i -> Pointers.load(at, inMemory(cells.apply(i), element), element, 1)),
                op.result().type());
    }

    private List<Value> store() {
        var fragments = new Fragments(at, Fragments.kind(op.attribute("eltype")));
        int[] mnk = shape(op);
        Share c = opaque(fragments, op.operands().subList(1, op.operands().size() - 1), mnk[0], mnk[1], false);
        for (int i = 0; i < c.elements.size(); i++) {
            Pointers.store(at, c.elements.get(i), inMemory(c.cells.apply(i), fragments.element()), 1);
        }
        return List.of();
    }

    private Value inMemory(Cell cell, Type element) {
        Value stride = at.op(Arith.EXTUI, at.type("i64"), op.operands().getLast());
        Value position = isColumnMajor("layout")
                ? at.add(at.multiply(cell.column, stride), cell.row)
                : at.add(at.multiply(cell.row, stride), cell.column);
        return Pointers.element(at, op.operand(0), element, position);
    }

    private Value loadTiles() {
        int tiles = (int) op.attribute("num").asLong();
        moveRows(tiles, op.operand(0), rowOnTable());
        meet();
        var halves = new Fragments(at, "u16");
        return halves.pack(
                each(2 * tiles, i -> Pointers.load(at, halfOnTable(i), halves.element(), 1)),
                op.result().type());
    }

    private List<Value> storeTiles() {
        List<Value> registers = op.operands().subList(1, op.operands().size());
        List<Value> halves = new Fragments(at, "u16").unpack(registers);
        for (int i = 0; i < halves.size(); i++) {
            Pointers.store(at, halves.get(i), halfOnTable(i), 1);
        }
        meet();
        moveRows(registers.size(), rowOnTable(), op.operand(0));
        return List.of();
    }

    /** Each lane gives the address of one row of a tile. Those past the last tile may give any. */
    private void moveRows(int tiles, Value from, Value to) {
        Value given = at.compare(Compare.LESS, lane, number(tiles * TILE));
        Type row = at.type("i128");
        Pointers.store(at, Pointers.load(at, orSpare(given, from), row, 1), orSpare(given, to), 1);
    }

    private Value orSpare(Value wanted, Value pointer) {
        Value plain = pointer.type().equals(table.type()) ? pointer : at.op(Llvm.ADDRSPACECAST, table.type(), pointer);
        return at.op(Llvm.SELECT, table.type(), wanted, plain, Pointers.word(at, table, SECOND_FACTOR));
    }

    private Value rowOnTable() {
        return Pointers.element(at, table, at.type("i16"), linear(lane, TILE, 0));
    }

    /** Where the tiles on the table have this lane's 16-bit element {@code i}. */
    private Value halfOnTable(int i) {
        Value across = over(lane, 4);
        Value along = linear(modulo(lane, 4), 2, i % 2);
        int tile = i / 2 * TILE * TILE;
        Value position = isColumnMajor("layout")
                ? at.add(linear(along, TILE, tile), across)
                : at.add(linear(across, TILE, tile), along);
        return Pointers.element(at, table, at.type("i16"), position);
    }

    private boolean isColumnMajor(String layout) {
        return op.attribute(layout).toString().endsWith("<col>");
    }

    private void put(Value wide, Value position) {
        Pointers.store(at, wide, Pointers.element(at, table, wide.type(), position), Double.BYTES);
    }

    private void meet() {
        at.statement(Nvvm.BAR_WARP_SYNC, List.of(at.integer("i32", -1)));
    }

    private static List<Value> each(int count, IntFunction<Value> element) {
        return IntStream.range(0, count).mapToObj(element).toList();
    }

    private Value number(int value) {
        return at.integer("i64", value);
    }

    private Value linear(Value x, int factor, int offset) {
        return at.add(at.multiply(x, number(factor)), number(offset));
    }

    private Value over(Value x, int divisor) {
        return at.divide(x, number(divisor));
    }

    private Value modulo(Value x, int divisor) {
        return at.remainder(x, number(divisor));
    }
}
