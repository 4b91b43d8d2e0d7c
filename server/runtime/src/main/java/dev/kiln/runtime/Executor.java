package dev.kiln.runtime;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.cpu.CpuDevice;
import dev.kiln.runtime.cuda.Cuda;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.RunError;
import dev.kiln.runtime.device.SupportCode;
import java.lang.foreign.Arena;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Runs executables on this node's devices. One platform thread with a large stack must make all calls. */
public final class Executor implements AutoCloseable {
    private static final int MAX_LOADED_PROGRAMS = 64;

    private final SupportCode support = new SupportCode();
    private final List<Device> devices;

    /** By key and device, the least recently used first. */
    private final SequencedMap<List<String>, LoadedProgram> loaded = new LinkedHashMap<>();

    public Executor() {
        this(support -> Stream.concat(Cuda.devices().stream(), Stream.of(new CpuDevice(support)))
                .toList());
    }

    Executor(Function<SupportCode, List<Device>> discovery) {
        devices = discovery.apply(support);
        devices.getFirst().activate();
    }

    /** The GPUs, and then the CPU. */
    public List<dev.kiln.v1.Device> devices() {
        return devices.stream().map(Device::describe).toList();
    }

    /**
     * Calls an executable's function.
     *
     * @param key the same for equal executables, so that their code is loaded once
     * @param arguments the same instance twice stands for the same memory
     * @param results where the results' memory comes from
     */
    public Outcome run(
            String key, Executable executable, String deviceName, List<HostTensor> arguments, Arena results) {
        Device device = devices.stream()
                .filter(each -> each.describe().getName().equals(deviceName))
                .findFirst()
                .orElseThrow(
                        () -> new Failure(Reason.DEVICE_NOT_AVAILABLE, "this node has no device '" + deviceName + "'"));
        Signature.check(executable, arguments);
        var output = new Output();
        try {
            LoadedProgram program = load(List.of(key, deviceName), executable, device);
            try (var run = new Run(executable, program, device, output)) {
                return run.call(support, arguments, results);
            } finally {
                if (executable.getStateful()) {
                    program.close();
                }
            }
        } catch (RunError e) {
            throw new Failure(e.reason(), "the run " + e.getMessage()).withStdout(output.toString());
        } catch (Failure e) {
            throw e.withStdout(output.toString());
        }
    }

    private LoadedProgram load(List<String> key, Executable executable, Device device) {
        LoadedProgram known = loaded.remove(key);
        if (loaded.size() >= MAX_LOADED_PROGRAMS) {
            loaded.pollFirstEntry().getValue().close();
        }
        device.activate();
        LoadedProgram program = known == null ? new LoadedProgram(executable, device, support) : known;
        if (!executable.getStateful()) {
            loaded.put(key, program);
        }
        return program;
    }

    /** Whether a GPU has faulted. CUDA cannot recover from that, so the process must be replaced. */
    public boolean spoiled() {
        return devices.stream().anyMatch(Device::spoiled);
    }

    @Override
    public void close() {
        loaded.values().forEach(LoadedProgram::close);
        loaded.clear();
        devices.forEach(Device::close);
        support.close();
    }
}
