package dev.kiln.runtime;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Timing;
import dev.kiln.runtime.device.Watch;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Profile;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Makes one run's profile. Each launch and copy is a lap of the device's, so on a GPU none overlaps another. */
final class Profiler {
    private static final int SECTOR_BYTES = 32;

    /** Reading a lap's time waits for it, so the host may run this far ahead. */
    private static final int MAX_UNREAD = 256;

    private record Lap(LongSupplier nanos, LongConsumer owner) {}

    private final Executable executable;
    private final LoadedProgram program;
    private final Device device;
    private final Watch watch;
    private final Map<Long, Map<Diagnostic, Tally>> kernels = new TreeMap<>();
    private final Map<Integer, Tally> copies = new TreeMap<>();
    private final Deque<Lap> unread = new ArrayDeque<>();
    private long nanos;

    Profiler(Executable executable, LoadedProgram program, Device device, Watch watch) {
        this.executable = executable;
        this.program = program;
        this.device = device;
        this.watch = watch;
    }

    /** {@code site} is the op that the launch is for. Equal ops share a generated kernel, and each gets an entry. */
    void launch(long kernel, int site, LaunchSizes sizes, Runnable work) {
        Diagnostic own = site(program.site(kernel));
        Diagnostic op = site(site);
        boolean borrowed =
                !op.getLocation().equals(own.getLocation()) || !op.getOpPath().equals(own.getOpPath());
        Tally tally = kernels.computeIfAbsent(kernel, _ -> new LinkedHashMap<>())
                .computeIfAbsent(
                        borrowed ? op : own,
                        origin -> new Tally(
                                program.kernel(kernel).getName(), origin, borrowed ? _ -> origin : this::site));
        time(tally, work);
        tally.add(sizes.grid().count(), sizes.block().count(), watch.lastLaunch());
    }

    void copy(int site, long to, long from, long bytes, Runnable work) {
        Tally tally = copies.computeIfAbsent(site, _ -> new Tally("copy", site(site), this::site));
        time(tally, work);
        long moved = sectorBytes(to, bytes) + sectorBytes(from, bytes);
        Watch.Counts counts =
                executable.getCounts() ? new Watch.Counts(2 * bytes, moved, moved, 0, 0, 0, 0) : Watch.Counts.NONE;
        tally.add(0, 0, new Watch.Launch(counts, Watch.Loss.NONE, Watch.Loss.NONE));
    }

    private static long sectorBytes(long address, long bytes) {
        return (Math.ceilDiv(address + bytes, SECTOR_BYTES) - address / SECTOR_BYTES) * SECTOR_BYTES;
    }

    private Diagnostic site(int number) {
        return executable.getSites(number);
    }

    private void time(Tally tally, Runnable work) {
        // A library may have had work since the last.
        endLap(_ -> {});
        work.run();
        endLap(tally::addTime);
    }

    private void endLap(LongConsumer owner) {
        unread.add(new Lap(device.lap(), owner));
        device.startLap(new Timing());
        if (unread.size() > MAX_UNREAD) {
            readOldest();
        }
    }

    private void readOldest() {
        Lap lap = unread.remove();
        long taken = lap.nanos.getAsLong();
        lap.owner.accept(taken);
        nanos += taken;
    }

    /** Waits for all work. */
    Profile finish(long peakDeviceBytes) {
        while (!unread.isEmpty()) {
            readOldest();
        }
        dev.kiln.v1.Device description = device.describe();
        int multiprocessors =
                description.getChip().isEmpty() ? executable.getMultiprocessors() : description.getMultiprocessors();
        return Profile.newBuilder()
                .addAllKernels(Stream.concat(
                                kernels.values().stream().flatMap(each -> each.values().stream()),
                                copies.values().stream())
                        .map(tally -> tally.finish(multiprocessors))
                        .toList())
                .setPeakDeviceBytes(peakDeviceBytes)
                .setMultiprocessors(multiprocessors)
                .build();
    }

    /** The time of all laps that have been read. */
    long nanos() {
        return nanos;
    }
}
