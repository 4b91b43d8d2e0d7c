package dev.kiln.compiler.primitives;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ir.SharedMemory;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** Emits accesses to integers that other threads may use at the same time. They order nothing unless their names say so. */
enum Atomics {
    /** There are no other threads, so the accesses are plain ones. */
    NONE(""),
    BLOCK("block"),
    DEVICE("device");

    private static final Map<Reduction, Llvm.AtomicBinOp> INSTRUCTIONS = Map.of(
            Reduction.ADDI, Llvm.AtomicBinOp.ADD,
            Reduction.ADDF, Llvm.AtomicBinOp.FADD,
            Reduction.ANDI, Llvm.AtomicBinOp.AND,
            Reduction.ORI, Llvm.AtomicBinOp.OR,
            Reduction.XORI, Llvm.AtomicBinOp.XOR,
            Reduction.MAXS, Llvm.AtomicBinOp.MAX,
            Reduction.MINS, Llvm.AtomicBinOp.MIN,
            Reduction.MAXU, Llvm.AtomicBinOp.UMAX,
            Reduction.MINU, Llvm.AtomicBinOp.UMIN);

    private final String scope;

    Atomics(String scope) {
        this.scope = scope;
    }

    /** The address of an element of an array. */
    static Value address(Emitter at, Value array, Value position) {
        Value base = Memref.extractAlignedPointerAsIndex(at, array);
        Value pointer = Llvm.inttoptr(
                at,
                at.type(SharedMemory.holds(array.type()) ? "!llvm.ptr<3>" : "!llvm.ptr<1>"),
                Numbers.cast(at, base, "i64"));
        List<Value> layout = array.type().hasIdentityLayout()
                ? List.of(at.index(0), at.index(1))
                : Pointers.offsetAndStrides(at, array);
        Value offset = at.add(layout.getFirst(), at.multiply(position, layout.getLast()));
        return Pointers.element(at, pointer, array.type().element(), Numbers.cast(at, offset, "i64"));
    }

    Value load(Emitter at, Value address, Type type) {
        return load(at, address, type, Llvm.AtomicOrdering.MONOTONIC);
    }

    /** What was written before the release that this sees can then be read. */
    Value acquire(Emitter at, Value address, Type type) {
        return load(at, address, type, Llvm.AtomicOrdering.ACQUIRE);
    }

    private Value load(Emitter at, Value address, Type type, Llvm.AtomicOrdering ordering) {
        Llvm.Load load = Llvm.Load.create(at, type, address).setAlignment(bytes(type));
        return (this == NONE ? load : load.setOrdering(ordering).setSyncscope(scope)).result();
    }

    void release(Emitter at, Value address, Value value) {
        Llvm.Store store = Llvm.Store.create(at, value, address).setAlignment(bytes(value.type()));
        if (this != NONE) {
            store.setOrdering(Llvm.AtomicOrdering.RELEASE).setSyncscope(scope);
        }
    }

    /** Whether a GPU has one instruction for it, on words of up to 64 bits. */
    static boolean hasInstruction(Reduction kind) {
        return INSTRUCTIONS.containsKey(kind);
    }

    /** Returns the old value. */
    Value update(Emitter at, Reduction kind, Value address, Value value) {
        return modify(
                at,
                Objects.requireNonNull(INSTRUCTIONS.get(kind)),
                address,
                value,
                old -> kind.combine(at, old, value));
    }

    Value exchange(Emitter at, Value address, Value value) {
        return modify(at, Llvm.AtomicBinOp.XCHG, address, value, _ -> value);
    }

    private Value modify(
            Emitter at, Llvm.AtomicBinOp instruction, Value address, Value value, UnaryOperator<Value> plain) {
        if (this == NONE) {
            Value old = load(at, address, value.type());
            release(at, address, plain.apply(old));
            return old;
        }
        return Llvm.Atomicrmw.create(at, instruction, Llvm.AtomicOrdering.MONOTONIC, address, value)
                .setAlignment(bytes(value.type()))
                .setSyncscope(scope)
                .result();
    }

    /** Compares and swaps, and returns the old value. To take a lock is to acquire. */
    Value swap(Emitter at, Value address, Value expected, Value value, boolean acquires) {
        if (this == NONE) {
            return modify(
                    at,
                    Llvm.AtomicBinOp.XCHG,
                    address,
                    value,
                    old -> at.select(at.compare(Emitter.Compare.EQUAL, old, expected), value, old));
        }
        Value pair = Llvm.Cmpxchg.create(
                        at,
                        acquires ? Llvm.AtomicOrdering.ACQUIRE : Llvm.AtomicOrdering.MONOTONIC,
                        Llvm.AtomicOrdering.MONOTONIC,
                        address,
                        expected,
                        value)
                .setAlignment(bytes(value.type()))
                .setSyncscope(scope)
                .result();
        return Llvm.extractvalue(at, value.type(), List.of(0L), pair);
    }

    private static int bytes(Type type) {
        return type.width() / Byte.SIZE;
    }
}
