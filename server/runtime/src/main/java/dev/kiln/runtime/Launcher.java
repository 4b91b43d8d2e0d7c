package dev.kiln.runtime;

import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.LaunchSizes;
import dev.kiln.runtime.device.LaunchSizes.Extent;
import dev.kiln.runtime.device.RunError;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelParameter;
import java.util.Arrays;

/** Gives the device the launches and copies that host code asks for, with its own addresses in place of the host's. */
final class Launcher {
    private final Executable executable;
    private final LoadedProgram program;
    private final Device device;
    private final Memory memory;
    private final Output output;

    Launcher(Executable executable, LoadedProgram program, Device device, Memory memory, Output output) {
        this.executable = executable;
        this.program = program;
        this.device = device;
        this.memory = memory;
        this.output = output;
    }

    void launch(Words words) {
        long number = words.next();
        Kernel kernel = program.kernel(number);
        var sizes = new LaunchSizes(
                new Extent(words.next(), words.next(), words.next()),
                new Extent(words.next(), words.next(), words.next()),
                words.next());
        if (sizes.isEmpty()) {
            return;
        }
        sizes.check(kernel, device.describe());
        int length =
                kernel.getParametersList().stream().mapToInt(Launcher::length).sum();
        long[] parameters = Arrays.copyOf(words.next(program.logs(number) ? length - 1 : length), length);
        int at = 0;
        boolean inMemref = false;
        for (KernelParameter parameter : kernel.getParametersList()) {
            if (parameter.getRole() == KernelParameter.Role.ROLE_POINTER && parameters[at] != 0) {
                parameters[at] = memory.deviceAccess(parameters[at], parameter.getWritten());
            }
            if (inMemref) {
                parameters[at - 1] = parameters[at];
            }
            inMemref = parameter.getRole() == KernelParameter.Role.ROLE_ALLOCATED_POINTER;
            at += length(parameter);
        }
        if (program.logs(number)) {
            DeviceLog.around(
                    log -> {
                        parameters[length - 1] = log;
                        program.launch(number, sizes, parameters);
                    },
                    device,
                    executable.getSitesList(),
                    output);
        } else {
            program.launch(number, sizes, parameters);
        }
    }

    private static int length(KernelParameter parameter) {
        return ParameterWords.of(parameter.getSizeBytes());
    }

    void copy(long to, long room, long from, long bytes) {
        if (room != bytes) {
            throw new RunError(Reason.PROGRAM_FAILED, "copies " + bytes + " bytes to a memref of " + room + " bytes");
        }
        if (bytes > 0) {
            long source = memory.deviceAccess(from, false);
            device.copy(memory.deviceAccess(to, true), source, bytes);
        }
    }
}
