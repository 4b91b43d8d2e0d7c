package dev.kiln.runtime.device;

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

    private Mappings() {}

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
    }

    private static long mmap(long bytes, long flags) {
        long start = NativeCalls.call(MMAP, 0, bytes, READ_WRITE, flags, -1, 0);
        return start == -1 ? 0 : start;
    }
}
