package dev.kiln.runtime.cuda;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a machine shows of NVIDIA's GPUs without the driver's library. {@code root} is "/" but in tests. */
record Hardware(Path root) {
    private static final String NVIDIA = "0x10de";

    /** PCI's class for display and 3D controllers. NVIDIA also makes bridges and sound devices. */
    private static final String DISPLAY = "0x03";

    private static final int MAX_GPUS = 32;

    /** The first sign of a GPU, as what the machine "has". */
    Optional<String> sign() {
        File[] devices = Objects.requireNonNullElse(
                root.resolve("sys/bus/pci/devices").toFile().listFiles(), new File[0]);
        return Stream.concat(
                        Stream.of(devices)
                                .sorted()
                                .filter(device -> has(device, "vendor", NVIDIA) && has(device, "class", DISPLAY))
                                .map(device -> "an NVIDIA GPU at PCI address " + device.getName()),
                        gpuFile().stream())
                .findFirst();
    }

    /** Why the driver may find no GPU, as a remedy, by what the machine lacks. */
    String remedy() {
        if (gpuFile().isEmpty()) {
            return "There is no /dev/nvidiaN: load the kernel module by running nvidia-smi, or give the container"
                    + " its GPUs (docker run --gpus all; nvidia.com/gpu in a pod)";
        }
        return exists("dev/nvidia-uvm")
                ? "See whether nvidia-smi works, and what dmesg says of NVRM"
                : "There is no /dev/nvidia-uvm: run nvidia-modprobe -u -c 0";
    }

    /** /dev/nvidiactl says nothing, since the driver's library makes it on any machine. A confined process cannot list /dev. */
    private Optional<String> gpuFile() {
        return IntStream.range(0, MAX_GPUS)
                .mapToObj(number -> "dev/nvidia" + number)
                .filter(this::exists)
                .map(name -> "/" + name)
                .findFirst();
    }

    private boolean exists(String name) {
        return Files.exists(root.resolve(name));
    }

    private static boolean has(File device, String file, String start) {
        try {
            return Files.readString(device.toPath().resolve(file)).startsWith(start);
        } catch (IOException _) {
            return false;
        }
    }
}
