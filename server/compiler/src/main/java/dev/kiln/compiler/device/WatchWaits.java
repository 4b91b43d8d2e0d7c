package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Set;

/** Tells the watcher of the ops of a lowered function at which threads wait for each other, or for asynchronous work. */
final class WatchWaits {
    private static final int ALL_LANES = -1;

    /** As in the runtime's {@code waits.h}. */
    private static final int COPIES = 0;

    private static final int BULK_COPIES = 1;
    private static final int PRODUCTS = 2;

    private static final Set<String> WARP_ACCESSES =
            Set.of("nvvm.ldmatrix", "nvvm.stmatrix", "nvvm.wmma.load", "nvvm.wmma.store");

    private WatchWaits() {}

    /** An op that accesses memory for a whole warp does so after all lanes have come to it. */
    static void beforeAccesses(WatchCalls calls, Operation op) {
        if (WARP_ACCESSES.contains(op.name()) && calls.watching().sanitizes()) {
            Emitter at = Emitter.before(op);
            calls.about(at, op, "meet", ALL_LANES, true);
            at.statement("nvvm.bar.warp.sync", List.of(at.integer("i32", ALL_LANES)));
        }
    }

    static void afterAccesses(WatchCalls calls, Operation op) {
        if (!op.name().startsWith("nvvm.")) {
            return;
        }
        Emitter at = Emitter.before(op);
        if (CpuMatrices.covers(op)) {
            calls.about(at, op, "meet", ALL_LANES, true);
        } else if (op.is("nvvm.barrier0")
                || (op.is("nvvm.barrier") && op.operands().isEmpty())) {
            calls.about(at, op, "barrier", op.is("nvvm.barrier0"));
        } else if (op.is("nvvm.shfl.sync") || op.is("nvvm.vote.sync") || op.is("nvvm.bar.warp.sync")) {
            // PTX lets lanes meet at different instructions, and the gpu dialect does not.
            calls.about(at, op, "meet", op.operand(0), !calls.sourceName(op).startsWith("nvvm."));
        } else if (calls.watching().sanitizes()) {
            order(calls, at, op);
        }
    }

    private static void order(WatchCalls calls, Emitter at, Operation op) {
        switch (op.name()) {
            case "nvvm.exit" -> {
                if (op.hasAttribute(WatchCalls.OWN)) {
                    WatchCalls.call(at, "assertion_failed");
                } else {
                    calls.byThread(at, "exit");
                }
            }
            case "nvvm.barrier", "nvvm.barrier.arrive" -> {
                CpuHopper.Barrier barrier = CpuHopper.Barrier.of(at, op);
                calls.about(at, op, "named_barrier", barrier.id(), barrier.threads(), op.is("nvvm.barrier"));
            }
            case "nvvm.cp.async.commit.group" -> calls.byThread(at, "commit", COPIES);
            case "nvvm.cp.async.bulk.commit.group" -> calls.byThread(at, "commit", BULK_COPIES);
            case "nvvm.wgmma.commit.group.sync.aligned" -> calls.byThread(at, "commit", PRODUCTS);
            case "nvvm.cp.async.wait.group" -> await(calls, op, COPIES, "n");
            case "nvvm.cp.async.bulk.wait_group" -> await(calls, op, BULK_COPIES, "group");
            case "nvvm.wgmma.wait.group.sync.aligned" -> await(calls, op, PRODUCTS, "group");
            case "nvvm.mbarrier.init" -> use(calls, op, "mbarrier_init", op.operand(0));
            case "nvvm.mbarrier.arrive",
                    "nvvm.mbarrier.arrive.nocomplete",
                    "nvvm.mbarrier.arrive.expect_tx",
                    "nvvm.mbarrier.expect_tx" -> {
                Value address = use(calls, op, "mbarrier_use", op.operand(0));
                calls.byThread(Emitter.after(op), "mbarrier_arrived", address);
            }
            case CpuHopper.LOAD -> {
                Value address = use(calls, op, "mbarrier_use", CpuHopper.signalled(op));
                WatchCalls.call(Emitter.after(op), "mbarrier_filled", address);
            }
            case "nvvm.mbarrier.try_wait.parity", "nvvm.mbarrier.test.wait", "nvvm.mbarrier.try_wait" -> {
                Value address = use(calls, op, "mbarrier_use", op.operand(0));
                calls.about(at, op, "mbarrier_wait");
                calls.byThread(
                        Emitter.after(op),
                        "mbarrier_tested",
                        address,
                        op.results().isEmpty() ? true : op.result());
            }
            default -> {}
        }
    }

    private static void await(WatchCalls calls, Operation op, int queue, String spared) {
        calls.byThread(Emitter.before(op), "await_groups", queue, (int)
                op.attribute(spared).asLong());
    }

    /** Returns the address, or null where the op's predicate is false. */
    private static Value use(WatchCalls calls, Operation op, String name, Value mbarrier) {
        Emitter at = Emitter.before(op);
        Value address = WatchCalls.ifActive(at, op, mbarrier);
        calls.about(at, op, name, WatchCalls.base(mbarrier), address);
        return address;
    }
}
