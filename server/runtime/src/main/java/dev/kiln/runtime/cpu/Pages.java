package dev.kiln.runtime.cpu;

import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.Pool;

/** Memory that ends at a page which nothing may touch, so that a kernel that runs past a buffer faults, as on a GPU. */
final class Pages implements Pool.Source {
    static final long PAGE = 4096;
    private static final long MMAP = NativeCalls.libc("mmap");
    private static final long MPROTECT = NativeCalls.libc("mprotect");
    private static final long MUNMAP = NativeCalls.libc("munmap");
    private static final long READ_WRITE = 3;
    private static final long PRIVATE_ANONYMOUS = 0x22;
    private static final long NO_RESERVE = 0x4000;

    @Override
    public long take(long bytes) {
        return map(bytes, PRIVATE_ANONYMOUS);
    }

    /** For memory of which only a small part is ever touched. */
    long reserve(long bytes) {
        return map(bytes, PRIVATE_ANONYMOUS | NO_RESERVE);
    }

    private static long map(long bytes, long flags) {
        long usable = wholePages(bytes);
        long start = NativeCalls.call(MMAP, 0, usable + PAGE, READ_WRITE, flags, -1, 0);
        if (start == -1) {
            return 0;
        }
        NativeCalls.call(MPROTECT, start + usable, PAGE, 0);
        return start + usable - bytes;
    }

    @Override
    public void giveBack(long address, long bytes) {
        NativeCalls.call(MUNMAP, address + bytes - wholePages(bytes), wholePages(bytes) + PAGE);
    }

    private static long wholePages(long bytes) {
        return Math.ceilDiv(bytes, PAGE) * PAGE;
    }
}
