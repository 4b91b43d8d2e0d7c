package dev.kiln.runtime.device;

/** The C library's allocator. */
public final class CHeap {
    private static final long ALIGNED_ALLOC = NativeCalls.libc("aligned_alloc");
    private static final long FREE = NativeCalls.libc("free");

    private CHeap() {}

    /** At a multiple of {@link Device#ALIGNMENT}, with at least a byte to spare. Returns 0 if there is no room. */
    public static long allocate(long bytes) {
        return NativeCalls.call(ALIGNED_ALLOC, Device.ALIGNMENT, (bytes / Device.ALIGNMENT + 1) * Device.ALIGNMENT);
    }

    public static void free(long address) {
        NativeCalls.call(FREE, address);
    }
}
