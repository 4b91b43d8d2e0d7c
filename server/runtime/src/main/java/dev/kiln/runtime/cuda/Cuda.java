package dev.kiln.runtime.cuda;

import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.NativeCalls;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The node's GPUs. This class uses nothing of JCuda, whose classes cannot load without the driver.
 *
 * @param devices those that Kiln can use
 * @param version the newest CUDA that the driver supports, or "" if there is no driver
 * @param problems why it cannot use others that the machine seems to have, each with its remedy
 */
public record Cuda(List<Device> devices, String version, List<String> problems) {
    static final String DRIVER = "libcuda.so.1";

    public static final Cuda NONE = new Cuda(List.of(), "", List.of());

    private static final int RTLD_LAZY = 1;

    /** Starts the driver, but opens no context. */
    public static Cuda find() {
        return find(new Hardware(Path.of("/")));
    }

    static Cuda find(Hardware hardware) {
        Optional<String> error = load();
        if (error.isEmpty()) {
            try {
                return CudaDiscovery.run(hardware);
            } catch (LinkageError e) {
                return failed(
                        "",
                        "JCuda cannot load beside this " + DRIVER + ": " + e + ". Install NVIDIA's "
                                + Driver.OLDEST.orLater());
            }
        }
        // The loader names a file that it found by its path, and a library that this needs by that one's name.
        if (!error.get().startsWith(DRIVER + ":")) {
            return failed("", DRIVER + " does not load: " + error.get() + ". Install NVIDIA's driver again");
        }
        return hardware.sign()
                .map(sign -> failed(
                        "",
                        "the machine has " + sign + ", but the driver's library does not load: " + error.get()
                                + ". Install NVIDIA's " + Driver.OLDEST.orLater() + ", add its directory to"
                                + " LD_LIBRARY_PATH, or start the container with NVIDIA's container toolkit"))
                .orElse(NONE);
    }

    static Cuda failed(String version, String problem) {
        return new Cuda(List.of(), version, List.of(problem));
    }

    /** Gives the loader's complaint, which Java's own lookup drops. */
    private static Optional<String> load() {
        long open = NativeCalls.libc("dlopen");
        long complain = NativeCalls.libc("dlerror");
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(DRIVER).address();
            // The first call may make the JVM look up symbols of its own, which would clear the complaint.
            NativeCalls.call(complain);
            if (NativeCalls.call(open, name, RTLD_LAZY) != 0) {
                return Optional.empty();
            }
            long text = NativeCalls.call(complain);
            return Optional.of(
                    text == 0
                            ? DRIVER + ": not found"
                            : NativeCalls.memory(text, Integer.MAX_VALUE).getString(0));
        }
    }
}
