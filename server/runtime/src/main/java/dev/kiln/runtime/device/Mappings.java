package dev.kiln.runtime.device;

import java.util.concurrent.atomic.AtomicInteger;

/** Private, zeroed pages straight from the kernel. Each way to get them returns 0 if there is no room. */
public final class Mappings {
    public static final long PAGE = 4096;

    private static final long MMAP = NativeCalls.libc("mmap");
    private static final long MUNMAP = NativeCalls.libc("munmap");
    private static final long MADVISE = NativeCalls.libc("madvise");
    private static final long DONT_NEED = 4;
    private static final long HUGE_PAGES = 14;
    private static final long READ_WRITE = 3;
    private static final long PRIVATE_ANONYMOUS = 0x22;
    private static final long NO_RESERVE = 0x4000;

    /** Linux allows a process 65,530, and the JVM dies at that limit. One with a guard page counts twice there. */
    private static final int PLENTY = 16_000;

    private static final AtomicInteger LIVE = new AtomicInteger();

    private Mappings() {}

    /** Whether what a program may ask for any number of times should come from {@link CHeap} for now. */
    public static boolean areScarce() {
        return LIVE.get() >= PLENTY;
    }

    /** For memory that is used all over, where huge pages save a streaming loop its misses in the TLB. */
    public static long mapDense(long bytes) {
        long start = mmap(bytes, PRIVATE_ANONYMOUS);
        if (start != 0) {
            NativeCalls.call(MADVISE, start, bytes, HUGE_PAGES);
        }
        return start;
    }

    /** For memory of which only a small part may ever be touched. */
    public static long mapSparse(long bytes) {
        return mmap(bytes, PRIVATE_ANONYMOUS | NO_RESERVE);
    }

    /** Gives back the whole pages within a range of any private memory. They read as zeros afterwards. */
    public static void discard(long start, long bytes) {
        long first = Math.ceilDiv(start, PAGE) * PAGE;
        NativeCalls.call(MADVISE, first, Math.max((start + bytes) / PAGE * PAGE - first, 0), DONT_NEED);
    }

    public static void unmap(long start, long bytes) {
        NativeCalls.call(MUNMAP, start, bytes);
        LIVE.decrementAndGet();
    }

    private static long mmap(long bytes, long flags) {
        long start = NativeCalls.call(MMAP, 0, bytes, READ_WRITE, flags, -1, 0);
        LIVE.addAndGet(start == -1 ? 0 : 1);
        return start == -1 ? 0 : start;
    }
}
