package dev.kiln.runtime.device;

/** Private, zeroed pages straight from the kernel. Each way to get them returns 0 if there is no room. */
public final class Mappings {
    private static final long MMAP = NativeCalls.libc("mmap");
    private static final long MUNMAP = NativeCalls.libc("munmap");
    private static final long MADVISE = NativeCalls.libc("madvise");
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

    public static void unmap(long start, long bytes) {
        NativeCalls.call(MUNMAP, start, bytes);
    }

    private static long mmap(long bytes, long flags) {
        long start = NativeCalls.call(MMAP, 0, bytes, READ_WRITE, flags, -1, 0);
        return start == -1 ? 0 : start;
    }
}
