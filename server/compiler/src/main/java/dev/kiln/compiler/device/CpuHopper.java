package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Turns counted barriers, tensor copies and wgmma into calls of {@code cpu_hopper.ll}. None may reach into another block. */
final class CpuHopper {
    static final String PRODUCT = Nvvm.WGMMA_MMA_ASYNC;
    static final String LOAD = Nvvm.CP_ASYNC_BULK_TENSOR_SHARED_CLUSTER_GLOBAL;
    static final String STORE = Nvvm.CP_ASYNC_BULK_TENSOR_GLOBAL_SHARED_CTA;
    private static final List<String> FACTOR_KINDS = List.of("f16", "bf16", "tf32", "s8", "u8");
    private static final int MAX_RANK = 5;

    /** These order or await what here has always ended already, or are hints. */
    private static final Set<String> IDLE = Set.of(
            Nvvm.MEMORY_BARRIER,
            Nvvm.FENCE_MBARRIER_INIT,
            Nvvm.FENCE_PROXY,
            Nvvm.FENCE_PROXY_ACQUIRE,
            Nvvm.FENCE_PROXY_RELEASE,
            Nvvm.CP_ASYNC_BULK_COMMIT_GROUP,
            Nvvm.CP_ASYNC_BULK_WAIT_GROUP,
            Nvvm.WGMMA_FENCE_ALIGNED,
            Nvvm.WGMMA_COMMIT_GROUP_SYNC_ALIGNED,
            Nvvm.WGMMA_WAIT_GROUP_SYNC_ALIGNED,
            Nvvm.MBARRIER_INVAL,
            Nvvm.SETMAXREGISTER,
            Nvvm.PREFETCH);

    /** Which of a block's named barriers an op means, and how many threads it takes. */
    record Barrier(Value id, Value threads) {
        static Barrier of(Emitter at, Operation op) {
            List<List<Value>> groups = op.is(Nvvm.BARRIER)
                    ? op.operandGroups()
                    : List.of(
                            op.operands().subList(0, op.operands().size() - 1),
                            List.of(op.operands().getLast()));
            Value id = groups.get(0).isEmpty()
                    ? at.integer("i32", 0)
                    : groups.get(0).getFirst();
            return new Barrier(
                    id,
                    groups.get(1).isEmpty()
                            ? at.op(Arith.INDEX_CAST, id.type(), Threads.count(at))
                            : groups.get(1).getFirst());
        }
    }

    private CpuHopper() {}

    static boolean covers(Operation op) {
        return switch (op.name()) {
            case Nvvm.BARRIER, Nvvm.BARRIER_ARRIVE -> op.results().isEmpty();
            case Nvvm.MBARRIER_INIT,
                    Nvvm.MBARRIER_ARRIVE,
                    Nvvm.MBARRIER_ARRIVE_NOCOMPLETE,
                    Nvvm.MBARRIER_ARRIVE_EXPECT_TX,
                    Nvvm.MBARRIER_EXPECT_TX,
                    Nvvm.MBARRIER_TEST_WAIT,
                    Nvvm.MBARRIER_TRY_WAIT,
                    Nvvm.MBARRIER_TRY_WAIT_PARITY -> true;
            case LOAD ->
                isTiled(op)
                        && Nvvm.CpAsyncBulkTensorSharedClusterGlobal.of(op)
                                .multicastMask()
                                .isEmpty();
            case STORE -> isTiled(op);
            case PRODUCT ->
                FACTOR_KINDS.contains(Fragments.kind(op.attribute("typeA")))
                        && !Fragments.kind(op.attribute("typeD")).equals("f16")
                        && op.findAttribute("satfinite")
                                .filter(mode -> Fragments.kind(mode).equals("satfinite"))
                                .isEmpty();
            default -> IDLE.contains(op.name());
        };
    }

    private static boolean isTiled(Operation copy) {
        return copy.findAttribute("mode").map(Fragments::kind).orElse("tile").equals("tile");
    }

    static List<Value> standIn(Emitter at, Operation op) {
        if (IDLE.contains(op.name())) {
            return List.of();
        }
        if (op.is(PRODUCT)) {
            return List.of(multiply(at, op));
        }
        Optional<Value> predicate = predicate(op);
        if (predicate.isPresent()) {
            at.when(predicate.get(), then -> act(then, op));
            return List.of();
        }
        return act(at, op).subList(0, op.results().size());
    }

    /** An op with a predicate has it last, and has no result. */
    static Optional<Value> predicate(Operation op) {
        return op.operands().reversed().stream()
                .findFirst()
                .filter(last -> last.type().toString().equals("i1"));
    }

    /** What any of the mbarrier ops works on. */
    static Value mbarrier(Operation op) {
        return op.operands().getFirst();
    }

    /** A tensor copy's shared memory. */
    static Value tile(Operation copy) {
        return copy.is(STORE)
                ? Nvvm.CpAsyncBulkTensorGlobalSharedCta.of(copy).srcMem()
                : Nvvm.CpAsyncBulkTensorSharedClusterGlobal.of(copy).dstMem();
    }

    static Value map(Operation copy) {
        return copy.is(STORE)
                ? Nvvm.CpAsyncBulkTensorGlobalSharedCta.of(copy).tmaDescriptor()
                : Nvvm.CpAsyncBulkTensorSharedClusterGlobal.of(copy).tmaDescriptor();
    }

    /** The mbarrier that a tensor load completes on. */
    static Value signalled(Operation load) {
        return Nvvm.CpAsyncBulkTensorSharedClusterGlobal.of(load).mbar();
    }

    /** A tensor copy's coordinates, padded to the highest rank. */
    static List<Value> corner(Emitter at, Operation copy) {
        var corner = new ArrayList<>(copy.operandGroups().get(2));
        while (corner.size() < MAX_RANK) {
            corner.add(at.integer("i32", 0));
        }
        return corner;
    }

    /** Whether the lines of a product's first or second factor run across the sum. */
    static boolean liesAcross(Operation product, int factor) {
        return factor == 0
                ? Fragments.kind(product.attribute("layoutA")).equals("col")
                : Fragments.kind(product.attribute("layoutB")).equals("row");
    }

    private static List<Value> act(Emitter at, Operation op) {
        Value none = at.integer("i32", 0);
        Value one = at.integer("i32", 1);
        switch (op.name()) {
            case Nvvm.BARRIER, Nvvm.BARRIER_ARRIVE -> meet(at, op);
            case Nvvm.MBARRIER_INIT ->
                CpuCalls.call(
                        at,
                        "mbarrier.init",
                        shared(at, mbarrier(op)),
                        Nvvm.MbarrierInit.of(op).count());
            case Nvvm.MBARRIER_TRY_WAIT_PARITY ->
                CpuCalls.call(at, "mbarrier.wait", shared(at, mbarrier(op)), parity(at, op));
            case Nvvm.MBARRIER_TEST_WAIT, Nvvm.MBARRIER_TRY_WAIT -> {
                return List.of(
                        CpuCalls.value(at, "mbarrier.test", at.type("i1"), shared(at, mbarrier(op)), parity(at, op)));
            }
            case Nvvm.MBARRIER_EXPECT_TX ->
                update(at, mbarrier(op), none, Nvvm.MbarrierExpectTx.of(op).txcount());
            case Nvvm.MBARRIER_ARRIVE_EXPECT_TX -> {
                return update(
                        at,
                        mbarrier(op),
                        one,
                        Nvvm.MbarrierArriveExpectTx.of(op).txcount());
            }
            case LOAD -> {
                Value bytes = copy(at, op);
                update(at, signalled(op), none, at.subtract(none, bytes));
            }
            case STORE -> copy(at, op);
            default -> {
                return update(at, mbarrier(op), op.operands().size() > 1 ? op.operand(1) : one, none);
            }
        }
        return List.of();
    }

    private static void meet(Emitter at, Operation op) {
        if (op.operands().isEmpty()) {
            at.statement(Nvvm.BARRIER0, List.of());
        } else {
            Barrier barrier = Barrier.of(at, op);
            CpuCalls.call(at, "barrier.counted", barrier.id, barrier.threads, flag(at, op.is(Nvvm.BARRIER)));
        }
    }

    private static List<Value> update(Emitter at, Value barrier, Value arrivals, Value bytes) {
        return List.of(CpuCalls.value(at, "mbarrier.update", at.type("i64"), shared(at, barrier), arrivals, bytes));
    }

    private static Value copy(Emitter at, Operation op) {
        return CpuCalls.value(
                at,
                "tensor.copy",
                at.type("i32"),
                shared(at, tile(op)),
                map(op),
                at.vector(corner(at, op)),
                flag(at, op.is(STORE)));
    }

    private static Value multiply(Emitter at, Operation op) {
        Nvvm.WgmmaMmaAsync product = Nvvm.WgmmaMmaAsync.of(op);
        Type type = op.result().type();
        Value sums = CpuCalls.value(at, "table", at.type("!llvm.ptr"));
        boolean adds = Fragments.kind(op.attribute("scaleD")).equals("one");
        Pointers.store(at, adds ? product.inouts() : at.op(Llvm.MLIR_ZERO, type), sums, Float.BYTES);
        CpuCalls.call(
                at,
                "wgmma",
                sums,
                at.integer("i64", Fragments.registers(type).size()),
                at.constant(Attribute.floating(
                        at.type("f32"), op.attribute("scaleA").equals(op.attribute("scaleB")) ? 1 : -1)),
                at.integer("i32", FACTOR_KINDS.indexOf(Fragments.kind(op.attribute("typeA")))),
                start(at, product.descriptorA()),
                product.descriptorA(),
                flag(at, liesAcross(op, 0)),
                at.integer("i32", FACTOR_KINDS.indexOf(Fragments.kind(op.attribute("typeB")))),
                start(at, product.descriptorB()),
                product.descriptorB(),
                flag(at, liesAcross(op, 1)));
        return Pointers.load(at, sums, type, Float.BYTES);
    }

    /** A descriptor's lowest 14 bits are an address in shared memory, in units of 16 bytes. */
    static Value start(Emitter at, Value descriptor) {
        Value units = at.binary(Arith.ANDI, descriptor, at.integer("i64", (1 << 14) - 1));
        return at.op(Llvm.INTTOPTR, at.type("!llvm.ptr<3>"), at.multiply(units, at.integer("i64", 16)));
    }

    private static Value parity(Emitter at, Operation op) {
        return at.op(Arith.TRUNCI, at.type("i1"), op.operand(1));
    }

    private static Value flag(Emitter at, boolean set) {
        return at.integer("i1", set ? 1 : 0);
    }

    private static Value shared(Emitter at, Value pointer) {
        Type shared = at.type("!llvm.ptr<3>");
        return pointer.type().equals(shared) ? pointer : at.op(Llvm.ADDRSPACECAST, shared, pointer);
    }
}
