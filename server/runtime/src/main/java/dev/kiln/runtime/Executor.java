package dev.kiln.runtime;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.cpu.CpuDevice;
import dev.kiln.runtime.cuda.Cuda;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.SupportCode;
import dev.kiln.runtime.device.Timing;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs executables on this node's devices. One platform thread with a large stack must make all calls. */
public final class Executor implements AutoCloseable {
    private static final int MAX_LOADED_PROGRAMS = 64;

    private final SupportCode support = new SupportCode();
    private final List<Device> devices;

    /** By key and device, the least recently used first. */
    private final SequencedMap<List<String>, LoadedProgram> loaded = new LinkedHashMap<>();

    private final int maxOutputCharacters;
    private final Witness witness;
    private final Tunings tunings;

    /** The device of the current run or workspace. No other holds spare memory. */
    private @Nullable Device active;

    public Executor(List<Device> gpus, int cpuThreads, int maxOutputCharacters, Witness witness, Tunings tunings) {
        this(
                support -> Stream.concat(gpus.stream(), Stream.of(new CpuDevice(support, cpuThreads)))
                        .toList(),
                maxOutputCharacters,
                witness,
                tunings);
    }

    /** With no limit and no witness. */
    public Executor() {
        this(
                Cuda.find().devices(),
                Runtime.getRuntime().availableProcessors(),
                Integer.MAX_VALUE,
                Witness.NONE,
                Tunings.NONE);
    }

    Executor(Function<SupportCode, List<Device>> discovery) {
        this(discovery, Integer.MAX_VALUE, Witness.NONE, Tunings.NONE);
    }

    private Executor(
            Function<SupportCode, List<Device>> discovery, int maxOutputCharacters, Witness witness, Tunings tunings) {
        this.tunings = tunings;
        this.maxOutputCharacters = maxOutputCharacters;
        this.witness = witness;
        devices = discovery.apply(support);
    }

    /** The GPUs, and then the CPU. */
    public List<dev.kiln.v1.Device> devices() {
        return devices.stream().map(Device::describe).toList();
    }

    /** Readies a device for a workspace. */
    public void activate(String deviceName) {
        activate(device(deviceName));
    }

    private void activate(Device device) {
        device.activate();
        active = device;
    }

    /** Whether {@link #trim} would give anything back. */
    public boolean holdsSpareMemory() {
        return active != null && active.holdsSpareMemory();
    }

    /** Gives back the large blocks and the stacks that are kept only in case they are needed again. */
    public void trim() {
        if (active != null) {
            active.trim();
        }
    }

    /** Ends a run or a workspace, and leaves the device fit for other processes. */
    public void leaveDevice() {
        trim();
        Device left = active;
        active = null;
        if (left != null && left.isExclusive()) {
            unloadAll();
            left.close();
        }
    }

    private void unloadAll() {
        loaded.values().forEach(LoadedProgram::close);
        loaded.clear();
    }

    /** Zeros on the active device. */
    public Storage allocate(String deviceName, long bytes) {
        return Storage.zeros(device(deviceName), bytes);
    }

    /** A file's pages, which cannot be written if the segment cannot. */
    public Storage map(String deviceName, MemorySegment pages, Runnable unmap) {
        return Storage.mapped(device(deviceName), pages, unmap);
    }

    /** Another process's memory on the active GPU; empty if the driver refuses the handle. */
    public Optional<Storage> open(String deviceName, ByteString ipcHandle, boolean readOnly) {
        return Storage.opened(device(deviceName), ipcHandle, readOnly);
    }

    /**
     * Calls an executable's function.
     *
     * @param key the same for equal executables, so that their code is loaded once
     * @param arguments the same instance twice stands for the same memory
     * @param results where the results' memory comes from
     * @param profile whether the outcome is to have one
     */
    public Outcome run(
            String key,
            Executable executable,
            String deviceName,
            List<? extends Operand> arguments,
            SegmentAllocator results,
            boolean profile) {
        Device device = device(deviceName);
        Signature.check(executable, arguments);
        var output = new Output(maxOutputCharacters, witness);
        try {
            long start = System.nanoTime();
            LoadedProgram program = load(List.of(key, deviceName), executable, device);
            try (var run = new Run(executable, program, device, output, witness, profile)) {
                return run.call(support, arguments, results, System.nanoTime() - start);
            } finally {
                if (executable.getStateful()) {
                    unload(program, device);
                }
            }
        } catch (RunError e) {
            throw Run.failure(e, output);
        } catch (Failure e) {
            throw e.withStdout(output.toString());
        }
    }

    /** Asks each GPU that has been used how much of its memory is taken. Throws if any GPU does not answer. */
    public Map<String, Long> probe() {
        Map<String, Long> used = new LinkedHashMap<>();
        devices.forEach(device ->
                device.probe().ifPresent(bytes -> used.put(device.describe().getName(), bytes)));
        return used;
    }

    private Device device(String name) {
        for (Device device : devices) {
            if (device.describe().getName().equals(name)) {
                return device;
            }
        }
        throw new Failure(Reason.DEVICE_NOT_AVAILABLE, "this node has no device '" + name + "'");
    }

    private LoadedProgram load(List<String> key, Executable executable, Device device) {
        activate(device);
        LoadedProgram known = loaded.remove(key);
        if (known == null && loaded.size() >= MAX_LOADED_PROGRAMS) {
            unload(loaded.pollFirstEntry().getValue(), device);
            device.activate();
        }
        Timing timing = known == null ? new Timing() : known.timing();
        device.startLap(timing);
        LoadedProgram program = known == null
                ? new LoadedProgram(executable, device, support, timing, shelf(key.getFirst(), device))
                : known;
        if (!executable.getStateful()) {
            loaded.put(key, program);
        }
        return program;
    }

    /** A part of a GPU has the whole one's name, but fewer multiprocessors. */
    private Tuner.Shelf shelf(String key, Device device) {
        dev.kiln.v1.Device model = device.describe();
        return new Tuner.Shelf(tunings, model.getDescription() + "/" + model.getMultiprocessors() + "/" + key);
    }

    /** Only the device in use may still be running kernels. */
    private static void unload(LoadedProgram program, Device inUse) {
        try (program) {
            if (!inUse.spoiled()) {
                inUse.activate();
                inUse.synchronize();
            }
        }
    }

    /** Whether a GPU has faulted. CUDA cannot recover from that, so the process must be replaced. */
    public boolean spoiled() {
        for (Device device : devices) {
            if (device.spoiled()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void close() {
        unloadAll();
        devices.forEach(Device::close);
        support.close();
    }
}
