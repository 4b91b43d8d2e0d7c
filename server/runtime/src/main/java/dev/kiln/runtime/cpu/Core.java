package dev.kiln.runtime.cpu;

import dev.kiln.internal.LaunchLimits;
import dev.kiln.mlir.llvm.Jit;
import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.SupportCode;
import java.util.Map;

/** What one thread needs to run blocks: fibers and their stacks. Ids and shared memory are globals, so it links its own kernels. */
final class Core implements AutoCloseable {
    /** A GPU thread may have 512 KiB. The odd end keeps the stacks' tops from sharing cache sets. */
    private static final long STACK_BYTES = (1 << 20) + 320;

    private static final long ALL_STACKS_BYTES = STACK_BYTES * LaunchLimits.MAX_THREADS_PER_BLOCK;

    private final Pages pages = new Pages();
    private final long stacks = pages.reserve(ALL_STACKS_BYTES);
    private final SupportCode support;

    Core(SupportCode original) {
        if (stacks == 0) {
            throw new IllegalStateException("no address space for the CPU device's stacks");
        }
        support = original.copy();
        NativeCalls.call(support.address("kiln_set_stacks"), stacks, STACK_BYTES);
    }

    Jit link(byte[] object, Map<String, Long> more) {
        return support.link(object, more);
    }

    @Override
    public void close() {
        support.close();
        pages.giveBack(stacks, ALL_STACKS_BYTES);
    }
}
