package dev.kiln.runtime.cpu;

import static dev.kiln.runtime.device.Mappings.PAGE;

import dev.kiln.runtime.device.CHeap;
import dev.kiln.runtime.device.Mappings;
import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.Pool;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongUnaryOperator;

/** Memory that ends at a page which nothing may touch, so that a kernel that runs past a buffer faults, as on a GPU. Past some thousands of blocks, more have no such page. */
final class Pages implements Pool.Source {
    private static final long MPROTECT = NativeCalls.libc("mprotect");

    private final Set<Long> unguarded = new HashSet<>();

    @Override
    public long take(long bytes) {
        if (!Mappings.areScarce()) {
            return guarded(bytes, Mappings::mapDense);
        }
        long address = CHeap.allocate(bytes);
        unguarded.add(address);
        return address;
    }

    /** For memory of which only a small part is ever touched. */
    long reserve(long bytes) {
        return guarded(bytes, Mappings::mapSparse);
    }

    private static long guarded(long bytes, LongUnaryOperator map) {
        long usable = wholePages(bytes);
        long start = map.applyAsLong(usable + PAGE);
        if (start == 0) {
            return 0;
        }
        NativeCalls.call(MPROTECT, start + usable, PAGE, 0);
        return start + usable - bytes;
    }

    @Override
    public void giveBack(long address, long bytes) {
        if (unguarded.remove(address)) {
            CHeap.free(address);
        } else {
            Mappings.unmap(address + bytes - wholePages(bytes), wholePages(bytes) + PAGE);
        }
    }

    private static long wholePages(long bytes) {
        return Math.ceilDiv(bytes, PAGE) * PAGE;
    }
}
