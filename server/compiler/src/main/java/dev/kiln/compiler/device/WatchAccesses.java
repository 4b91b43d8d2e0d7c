package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells the watcher of the bytes that each op of a lowered function reads or writes. */
final class WatchAccesses {
    private static final Pattern SCALAR = Pattern.compile("[if](\\d+)");

    /** What these read is copied for bufferization, and a tensor may be defined in part. */
    private static final Pattern COPYING =
            Pattern.compile("(bufferization|func)\\..*|tensor\\.(?!extract$).*|scf\\.(?!parallel).*");

    private enum Kind {
        READ,
        READ_TO_COPY,
        WRITE,
        ATOMIC_READ,
        ATOMIC_WRITE,
        ATOMIC_UPDATE,
        ASYNC_READ,
        ASYNC_WRITE
    }

    /** {@code bytes} is an i64, and {@code piece} is what one instruction moves. */
    private record Extent(Value bytes, Value element, int piece) {
        Extent(Emitter at, Value bytes, int element, int piece) {
            this(bytes, at.integer("i32", element), piece);
        }

        Extent only(Emitter at, Value condition) {
            return new Extent(at.select(condition, bytes, at.integer("i64", 0)), element, piece);
        }
    }

    private final WatchCalls calls;
    private final InstructionKeys keys;
    private final boolean atomicsOrder;

    /** Copies that the calling convention makes, and that the watcher does not know. */
    private final Set<Value> byValue = new HashSet<>();

    WatchAccesses(WatchCalls calls, InstructionKeys keys, Operation function, boolean atomicsOrder) {
        this.calls = calls;
        this.keys = keys;
        this.atomicsOrder = atomicsOrder && calls.watching().sanitizes();
        List<Attribute> parameters =
                function.findAttribute("arg_attrs").map(Attribute::asArray).orElse(List.of());
        for (int i = 0; i < parameters.size(); i++) {
            if (parameters.get(i).toString().contains("llvm.byval")) {
                byValue.add(function.body().arguments().get(i));
            }
        }
    }

    /** Whether the thread can learn from {@code op} what other threads have done. */
    static boolean acquires(Operation op) {
        return (op.is(Llvm.ATOMICRMW) || op.is(Llvm.CMPXCHG) || (op.is(Llvm.LOAD) && isAtomic(op)))
                && !op.result().uses().isEmpty()
                && !isOwn(op.operand(0));
    }

    static boolean isExchange(Operation atomic) {
        return atomic.attribute("bin_op").asLong() == 0;
    }

    private static boolean isAtomic(Operation op) {
        return op.hasAttribute("volatile_")
                || op.findAttribute("ordering")
                        .filter(ordering -> ordering.asLong() != 0)
                        .isPresent();
    }

    private static boolean isOwn(Value pointer) {
        return WatchCalls.base(pointer)
                .definition()
                .filter(op -> op.hasAttribute(WatchCalls.OWN))
                .isPresent();
    }

    void watch(Operation op) {
        switch (op.name()) {
            case Llvm.LOAD -> load(Llvm.Load.of(op));
            case Llvm.STORE -> {
                Llvm.Store store = Llvm.Store.of(op);
                whole(op, isAtomic(op) ? Kind.ATOMIC_WRITE : Kind.WRITE, store.addr(), store.value());
            }
            case Llvm.ATOMICRMW -> {
                Llvm.Atomicrmw atomic = Llvm.Atomicrmw.of(op);
                whole(
                        op,
                        isExchange(op) && !acquires(op) ? Kind.ATOMIC_WRITE : Kind.ATOMIC_UPDATE,
                        atomic.ptr(),
                        atomic.val());
            }
            case Llvm.CMPXCHG ->
                whole(
                        op,
                        Kind.ATOMIC_UPDATE,
                        Llvm.Cmpxchg.of(op).ptr(),
                        Llvm.Cmpxchg.of(op).val());
            case Llvm.INTR_MASKED_LOAD, Llvm.INTR_MASKED_GATHER, Llvm.INTR_MASKED_EXPANDLOAD ->
                masked(op, read(op), op.operand(0), op.operand(1), op.result());
            case Llvm.INTR_MASKED_STORE, Llvm.INTR_MASKED_SCATTER, Llvm.INTR_MASKED_COMPRESSSTORE ->
                masked(op, Kind.WRITE, op.operand(1), op.operand(2), op.operand(0));
            case Llvm.INTR_MEMCPY, Llvm.INTR_MEMMOVE -> {
                range(op, read(op), op.operand(1));
                range(op, Kind.WRITE, op.operand(0));
            }
            case Llvm.INTR_MEMSET -> range(op, Kind.WRITE, op.operand(0));
            case CpuStandIns.COPY -> asyncCopy(op);
            case Nvvm.LDMATRIX -> rows(op, Kind.READ, op.attribute("num").asLong());
            case Nvvm.STMATRIX -> rows(op, Kind.WRITE, op.operands().size() - 1);
            case Nvvm.WMMA_LOAD -> matrix(op, Kind.READ, Fragments.kind(op.attribute("frag")));
            case Nvvm.WMMA_STORE -> matrix(op, Kind.WRITE, "c");
            case CpuHopper.LOAD, CpuHopper.STORE -> tensorCopy(op);
            case CpuHopper.PRODUCT -> factors(op);
            default -> {}
        }
    }

    private void load(Llvm.Load load) {
        Operation op = load.operation();
        // MLIR starts a compare-and-swap loop with a plain load, whose value is only a guess.
        boolean guesses = load.addr().uses().stream().anyMatch(use -> use.user().is(Llvm.CMPXCHG));
        whole(op, guesses || isAtomic(op) ? Kind.ATOMIC_READ : read(op), load.addr(), op.result());
    }

    private Kind read(Operation op) {
        return COPYING.matcher(calls.sourceName(op)).matches() ? Kind.READ_TO_COPY : Kind.READ;
    }

    private void whole(Operation op, Kind kind, Value pointer, Value moved) {
        Emitter at = Emitter.before(op);

        emit(at, op, kind, pointer, pointer, extent(at, op, moved.type()));
        boolean releases = kind == Kind.ATOMIC_WRITE || kind == Kind.ATOMIC_UPDATE;
        if (atomicsOrder && (releases || acquires(op)) && isWatched(pointer)) {
            calls.about(at, op, "synchronize", pointer, acquires(op), releases);
        }
    }

    /** An access is split into instructions by the alignment that it declares, which by default is its type's. */
    private static Extent extent(Emitter at, Operation op, Type type) {
        long alignment = op.findAttribute("alignment").map(Attribute::asLong).orElse(Long.MAX_VALUE);
        int widest = (int) Math.clamp(alignment, 1, Alignment.WIDEST_ACCESS);
        Type element = type.element();
        if (element.isScalar() || Pointers.isPointer(element)) {
            int bits = element.isScalar() ? element.width() : Long.SIZE;
            long bytes = Math.ceilDiv((type.isVector() ? type.elementCount() : 1) * bits, Byte.SIZE);
            int piece = (int) Math.min(widest, Long.lowestOneBit(bytes));
            return new Extent(at, at.integer("i64", bytes), Math.ceilDiv(bits, Byte.SIZE), piece);
        }
        int narrowest = SCALAR.matcher(type.toString())
                .results()
                .mapToInt(bits -> Integer.lowestOneBit(Math.ceilDiv(Integer.parseInt(bits.group(1)), Byte.SIZE)))
                .reduce(Long.BYTES, Math::min);
        Value bytes = Pointers.sizeOf(at, type);
        return new Extent(
                at.op(Arith.INDEX_CAST, at.type("i64"), bytes),
                at.op(Arith.INDEX_CAST, at.type("i32"), bytes),
                Math.min(widest, narrowest));
    }

    /** A GPU moves each element by itself. */
    private void masked(Operation op, Kind kind, Value pointers, Value mask, Value vector) {
        Emitter at = Emitter.before(op);
        Type element = vector.type().element();
        Extent extent = extent(at, op, element);
        boolean packed = op.name().endsWith("expandload") || op.name().endsWith("compressstore");
        Value position = at.integer("i64", 0);
        for (Value active : at.elements(mask)) {
            Value pointer = pointers.type().isVector()
                    ? at.op(Llvm.EXTRACTELEMENT, pointers.type().element(), pointers, position)
                    : Pointers.element(at, pointers, element, position);
            boolean hasBase = !WatchCalls.base(pointers).type().isVector();
            emit(at, op, kind, hasBase ? pointers : pointer, pointer, extent.only(at, active));
            position = at.add(position, packed ? WatchCalls.wide(at, active) : at.integer("i64", 1));
        }
    }

    /** LLVM knows no alignment for these, and so moves single bytes. */
    private void range(Operation op, Kind kind, Value pointer) {
        Emitter at = Emitter.before(op);
        emit(at, op, kind, pointer, pointer, new Extent(at, WatchCalls.wide(at, op.operand(2)), elementAt(pointer), 1));
    }

    /** By the last step to an address, for ops that have no type of their own. */
    private static int elementAt(Value pointer) {
        return pointer.definition()
                .flatMap(op -> Llvm.Addrspacecast.match(op)
                        .map(Llvm.Addrspacecast::arg)
                        .orElse(pointer)
                        .definition())
                .flatMap(op -> op.findAttribute("elem_type"))
                .map(Attribute::asType)
                .filter(Pointers::isPackable)
                .map(type -> type.width() / Byte.SIZE)
                .orElse(1);
    }

    private void asyncCopy(Operation op) {
        Emitter at = Emitter.before(op);
        int size = (int) op.attribute("size").asLong();
        Value bytes = at.integer("i64", size);
        Nvvm.CpAsyncSharedGlobal copy = Nvvm.CpAsyncSharedGlobal.of(op);
        Value read = copy.cpSize().map(given -> WatchCalls.wide(at, given)).orElse(bytes);
        Value to = copy.dst();
        Value from = copy.src();
        emit(at, op, Kind.ASYNC_READ, from, from, new Extent(at, read, elementAt(from), size));
        emit(at, op, Kind.ASYNC_WRITE, to, to, new Extent(at, bytes, elementAt(to), size));
    }

    /** Each of the first lanes gives one row of an 8 x 8 tile. */
    private void rows(Operation op, Kind kind, long tiles) {
        Emitter at = Emitter.before(op);
        int row = Alignment.WIDEST_ACCESS;
        Value given = at.compare(Compare.LESS, lane(at), at.integer("i64", tiles * CpuMatrices.TILE));
        Extent extent = new Extent(at, at.integer("i64", row), Short.BYTES, row);
        emit(at, op, kind, op.operand(0), op.operand(0), extent.only(at, given));
    }

    /** Which lane moves what is wmma's secret. Here adjacent lanes take pieces of adjacent lines, as with ldmatrix. */
    private void matrix(Operation op, Kind kind, String fragment) {
        Emitter at = Emitter.before(op);
        int[] mnk = CpuMatrices.shape(op);
        int rows = mnk[fragment.equals("b") ? 2 : 0];
        int columns = mnk[fragment.equals("a") ? 2 : 1];
        boolean byColumns = Fragments.kind(op.attribute("layout")).equals("col");
        int bits = new Fragments(at, Fragments.kind(op.attribute("eltype")))
                .element()
                .width();
        int lines = byColumns ? columns : rows;
        int lineBytes = (byColumns ? rows : columns) * bits / Byte.SIZE;
        int piece = Math.min(lineBytes, Alignment.needs(op).getFirst().bytes());
        int pieces = lines * lineBytes / piece;
        Value strideBits = at.multiply(WatchCalls.wide(at, op.operands().getLast()), at.integer("i64", bits));
        Value stride = at.divide(strideBits, at.integer("i64", Byte.SIZE));
        var extent = new Extent(at, at.integer("i64", piece), Math.ceilDiv(bits, Byte.SIZE), piece);
        for (int first = 0; first < pieces; first += Threads.WARP) {
            Value number = at.add(lane(at), at.integer("i64", first));
            Value offset = at.add(
                    at.multiply(at.remainder(number, at.integer("i64", lines)), stride),
                    at.multiply(at.divide(number, at.integer("i64", lines)), at.integer("i64", piece)));
            Value pointer = Pointers.element(at, op.operand(0), at.type("i8"), offset);
            Value exists = at.compare(Compare.LESS, number, at.integer("i64", pieces));
            emit(at, op, kind, pointer, pointer, extent.only(at, exists));
        }
    }

    private static Value lane(Emitter at) {
        return WatchCalls.wide(at, at.op(Nvvm.READ_PTX_SREG_LANEID, at.type("i32")));
    }

    private void tensorCopy(Operation op) {
        Emitter at = Emitter.before(op);
        boolean stores = op.is(CpuHopper.STORE);
        Value tile = CpuHopper.tile(op);
        List<Value> corner = CpuHopper.corner(at, op);
        calls.about(
                at,
                op,
                "tensor_copy",
                WatchCalls.base(tile),
                WatchCalls.ifActive(at, op, tile),
                CpuHopper.map(op),
                stores,
                corner.get(0),
                corner.get(1),
                corner.get(2),
                corner.get(3),
                corner.get(4));
    }

    private void factors(Operation op) {
        if (!calls.watching().sanitizes()) {
            return;
        }
        Emitter at = Emitter.before(op);
        int element = new Fragments(at, Fragments.kind(op.attribute("typeA")))
                        .element()
                        .width()
                / Byte.SIZE;
        for (int factor = 0; factor < 2; factor++) {
            Value descriptor = op.operand(1 + factor);
            calls.about(
                    at,
                    op,
                    "factor",
                    CpuHopper.start(at, descriptor),
                    descriptor,
                    CpuHopper.liesAcross(op, factor),
                    CpuMatrices.shape(op)[factor],
                    element);
        }
    }

    private boolean isWatched(Value pointer) {
        return !isOwn(pointer) && !byValue.contains(WatchCalls.base(pointer));
    }

    /** {@code origin} is any pointer with the same base. */
    private void emit(Emitter at, Operation op, Kind kind, Value origin, Value pointer, Extent extent) {
        if (isWatched(origin)) {
            calls.about(
                    at,
                    op,
                    kind.name().toLowerCase(Locale.ROOT),
                    WatchCalls.base(origin),
                    pointer,
                    extent.bytes,
                    extent.element,
                    extent.piece,
                    keys.next(at));
        }
    }
}
