package dev.kiln.runtime.cpu;

import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.mlir.llvm.Jit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** An image's kernels, linked for each member of the crew that has come to run one. */
final class CpuImage implements AutoCloseable {
    private final DeviceImage image;
    private final IntFunction<Core> cores;
    private final Map<String, Long> watcher;

    /** By member and kernel. Only that member uses a row, which is empty until it has linked. */
    private final long[][] entries;

    private final List<Jit> copies = new ArrayList<>();
    private boolean closed;

    /** {@code watcher} has the functions that the kernels call if they are sanitized or counted. */
    CpuImage(DeviceImage image, int members, IntFunction<Core> cores, Map<String, Long> watcher) {
        this.watcher = watcher;
        this.image = image;
        this.cores = cores;
        entries = new long[members][0];
    }

    /** Links the member's copy, if it has none. A helper that is late may find the image closed. */
    void prepare(int member) {
        if (entries[member].length > 0) {
            return;
        }
        Jit copy = cores.apply(member).link(image.getCode().toByteArray(), watcher);
        try {
            long[] found = new long[image.getKernelsCount()];
            for (int kernel = 0; kernel < found.length; kernel++) {
                found[kernel] = copy.lookup("kiln_kernel_" + kernel);
            }
            entries[member] = found;
        } finally {
            keep(copy);
        }
    }

    private synchronized void keep(Jit copy) {
        if (closed) {
            copy.close();
        } else {
            copies.add(copy);
        }
    }

    long entry(int member, int kernel) {
        return entries[member][kernel];
    }

    @Override
    public synchronized void close() {
        closed = true;
        copies.forEach(Jit::close);
    }
}
