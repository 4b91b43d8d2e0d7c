package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.Threads;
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
    static final String PRODUCT = "nvvm.wgmma.mma_async";
    static final String LOAD = "nvvm.cp.async.bulk.tensor.shared.cluster.global";
    static final String STORE = "nvvm.cp.async.bulk.tensor.global.shared.cta";
    private static final List<String> FACTOR_KINDS = List.of("f16", "bf16", "tf32");
    private static final int MAX_RANK = 5;

    /** These order or await what here has always ended already, or are hints. */
    private static final Set<String> IDLE = Set.of(
            "nvvm.memory.barrier",
            "nvvm.fence.mbarrier.init",
            "nvvm.fence.proxy",
            "nvvm.fence.proxy.acquire",
            "nvvm.fence.proxy.release",
            "nvvm.cp.async.bulk.commit.group",
            "nvvm.cp.async.bulk.wait_group",
            "nvvm.wgmma.fence.aligned",
            "nvvm.wgmma.commit.group.sync.aligned",
            "nvvm.wgmma.wait.group.sync.aligned",
            "nvvm.mbarrier.inval",
            "nvvm.setmaxregister",
            "nvvm.prefetch");

    /** Which of a block's named barriers an op means, and how many threads it takes. */
    record Barrier(Value id, Value threads) {
        static Barrier of(Emitter at, Operation op) {
            List<List<Value>> groups = op.is("nvvm.barrier")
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
                            ? at.op("arith.index_cast", id.type(), Threads.count(at))
                            : groups.get(1).getFirst());
        }
    }

    private CpuHopper() {}

    static boolean covers(Operation op) {
        return switch (op.name()) {
            case "nvvm.barrier", "nvvm.barrier.arrive" -> op.results().isEmpty();
            case "nvvm.mbarrier.init",
                    "nvvm.mbarrier.arrive",
                    "nvvm.mbarrier.arrive.nocomplete",
                    "nvvm.mbarrier.arrive.expect_tx",
                    "nvvm.mbarrier.expect_tx",
                    "nvvm.mbarrier.test.wait",
                    "nvvm.mbarrier.try_wait",
                    "nvvm.mbarrier.try_wait.parity" -> true;
            case LOAD -> isTiled(op) && op.operandGroups().get(5).isEmpty();
            case STORE -> isTiled(op);
            case PRODUCT ->
                FACTOR_KINDS.contains(Fragments.kind(op.attribute("typeA")))
                        && Fragments.kind(op.attribute("typeD")).equals("f32");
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

    /** The mbarrier that a tensor load completes on. */
    static Value signalled(Operation load) {
        return load.operandGroups().get(3).getFirst();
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
            case "nvvm.barrier", "nvvm.barrier.arrive" -> meet(at, op);
            case "nvvm.mbarrier.init" -> CpuCalls.call(at, "mbarrier.init", shared(at, op.operand(0)), op.operand(1));
            case "nvvm.mbarrier.try_wait.parity" ->
                CpuCalls.call(at, "mbarrier.wait", shared(at, op.operand(0)), parity(at, op));
            case "nvvm.mbarrier.test.wait", "nvvm.mbarrier.try_wait" -> {
                return List.of(
                        CpuCalls.value(at, "mbarrier.test", at.type("i1"), shared(at, op.operand(0)), parity(at, op)));
            }
            case "nvvm.mbarrier.expect_tx" -> update(at, op.operand(0), none, op.operand(1));
            case "nvvm.mbarrier.arrive.expect_tx" -> {
                return update(at, op.operand(0), one, op.operand(1));
            }
            case LOAD -> {
                Value bytes = copy(at, op, op.operand(0), op.operand(1));
                update(at, signalled(op), none, at.subtract(none, bytes));
            }
            case STORE -> copy(at, op, op.operand(1), op.operand(0));
            default -> {
                return update(at, op.operand(0), op.operands().size() > 1 ? op.operand(1) : one, none);
            }
        }
        return List.of();
    }

    private static void meet(Emitter at, Operation op) {
        if (op.operands().isEmpty()) {
            at.statement("nvvm.barrier0", List.of());
        } else {
            Barrier barrier = Barrier.of(at, op);
            CpuCalls.call(at, "barrier.counted", barrier.id, barrier.threads, flag(at, op.is("nvvm.barrier")));
        }
    }

    private static List<Value> update(Emitter at, Value barrier, Value arrivals, Value bytes) {
        return List.of(CpuCalls.value(at, "mbarrier.update", at.type("i64"), shared(at, barrier), arrivals, bytes));
    }

    private static Value copy(Emitter at, Operation op, Value tile, Value map) {
        return CpuCalls.value(
                at,
                "tensor.copy",
                at.type("i32"),
                shared(at, tile),
                map,
                at.vector(corner(at, op)),
                flag(at, op.is(STORE)));
    }

    private static Value multiply(Emitter at, Operation op) {
        Type type = op.result().type();
        Value sums = CpuCalls.value(at, "table", at.type("!llvm.ptr"));
        boolean adds = Fragments.kind(op.attribute("scaleD")).equals("one");
        Pointers.store(at, adds ? op.operand(0) : at.op("llvm.mlir.zero", type), sums, Float.BYTES);
        CpuCalls.call(
                at,
                "wgmma",
                sums,
                at.integer("i64", Fragments.registers(type).size()),
                at.constant(Attribute.floating(
                        at.type("f32"), op.attribute("scaleA").equals(op.attribute("scaleB")) ? 1 : -1)),
                at.integer("i32", FACTOR_KINDS.indexOf(Fragments.kind(op.attribute("typeA")))),
                start(at, op.operand(1)),
                op.operand(1),
                flag(at, liesAcross(op, 0)),
                start(at, op.operand(2)),
                op.operand(2),
                flag(at, liesAcross(op, 1)));
        return Pointers.load(at, sums, type, Float.BYTES);
    }

    /** A descriptor's lowest 14 bits are an address in shared memory, in units of 16 bytes. */
    static Value start(Emitter at, Value descriptor) {
        Value units = at.binary("arith.andi", descriptor, at.integer("i64", (1 << 14) - 1));
        return at.op("llvm.inttoptr", at.type("!llvm.ptr<3>"), at.multiply(units, at.integer("i64", 16)));
    }

    private static Value parity(Emitter at, Operation op) {
        return at.op("arith.trunci", at.type("i1"), op.operand(1));
    }

    private static Value flag(Emitter at, boolean set) {
        return at.integer("i1", set ? 1 : 0);
    }

    private static Value shared(Emitter at, Value pointer) {
        Type shared = at.type("!llvm.ptr<3>");
        return pointer.type().equals(shared) ? pointer : at.op("llvm.addrspacecast", shared, pointer);
    }
}
