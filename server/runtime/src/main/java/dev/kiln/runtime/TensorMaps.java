package dev.kiln.runtime;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.plan.TensorMap;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.NativeCalls;
import java.lang.foreign.MemorySegment;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One run's tensor maps, which host code knows by number. Equal maps share a number, so a loop that makes its maps anew
 * takes no more memory. A map is encoded when a launch needs it, since only then does its tensor have a place on the device.
 */
final class TensorMaps {
    private static final int FORMAT_WORDS = 6;

    private static final class Entry {
        final long tensor;
        final TensorMap map;
        long[] words = {};

        /** The tensor's address on the device when the map was last encoded. */
        long encodedFor;

        /** A buffer that holds the words, or 0. */
        long stored;

        Entry(long tensor, TensorMap map) {
            this.tensor = tensor;
            this.map = map;
        }
    }

    private final Device device;
    private final Memory memory;
    private final Map<LongBuffer, Integer> numbers = new HashMap<>();
    private final List<Entry> entries = new ArrayList<>();

    TensorMaps(Device device, Memory memory) {
        this.device = device;
        this.memory = memory;
    }

    /** A matrix product makes two maps for each launch, so a known one is found by its words alone. */
    long create(Words words) {
        int rank = (int) words.next();
        var descriptor = new Words(words.next());
        long[] format = words.next(FORMAT_WORDS);
        long[] box = words.next((int) words.next());
        long tensor = descriptor.next(2)[1] + descriptor.next() * format[0];
        long[] sizes = descriptor.next(rank);
        return create(tensor, format, sizes, descriptor.next(rank), box);
    }

    /** {@code format} has the fields of a {@link TensorMap.Format}. */
    long create(long tensor, long[] format, long[] sizes, long[] strides, long[] box) {
        int rank = sizes.length;
        LongBuffer all = LongBuffer.allocate(2 + format.length + box.length + 2 * rank);
        all.put(tensor).put(rank).put(format).put(box).put(sizes).put(strides).flip();
        return numbers.computeIfAbsent(all, _ -> {
            var map = new TensorMap(format(format), list(sizes), list(strides), list(box));
            map.check(tensor);
            entries.add(new Entry(tensor, map));
            return entries.size();
        });
    }

    private static TensorMap.Format format(long[] words) {
        return new TensorMap.Format(
                (int) words[0], (int) words[1], (int) words[2], (int) words[3], (int) words[4], (int) words[5]);
    }

    private static List<Long> list(long[] words) {
        return Arrays.stream(words).boxed().toList();
    }

    /** Brings a map's tensor up to date on the device, and returns the map. */
    long[] words(long number, boolean writes) {
        return current(number, writes).words;
    }

    /** Brings a map and its tensor up to date on the device, and returns where the map lies there. */
    long address(long number, boolean writes) {
        Entry entry = current(number, writes);
        if (entry.stored == 0) {
            entry.stored = memory.allocate(TensorMap.BYTES);
            memory.hostAccess(entry.stored, true);
            NativeCalls.memory(entry.stored, TensorMap.BYTES).copyFrom(MemorySegment.ofArray(entry.words));
        }
        return memory.deviceAccess(entry.stored, false);
    }

    private Entry current(long number, boolean writes) {
        if (number < 1 || number > entries.size()) {
            throw new RunError(
                    Reason.PROGRAM_FAILED, "passes a tensor map that nvgpu.tma.create.descriptor did not make");
        }
        Entry entry = entries.get((int) number - 1);
        long tensor = memory.deviceAccess(entry.tensor, writes);
        if (tensor != entry.encodedFor) {
            entry.words = device.encode(entry.map, tensor);
            entry.encodedFor = tensor;
            if (entry.stored != 0) {
                memory.free(entry.stored);
                entry.stored = 0;
            }
        }
        return entry;
    }
}
