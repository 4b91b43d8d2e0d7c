package dev.kiln.runtime;

import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.LaunchSizes.Extent;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import dev.kiln.v1.Kernel;
import java.util.Arrays;
import java.util.Optional;

/**
 * Gives the device the launches and copies that host code asks for, with its own addresses in place of the host's. An
 * async token is the number of a stream. The streams take turns, so that no loop can run out of them.
 */
final class Launcher {
    /** An address on which any device faults. */
    private static final long NOWHERE = 1L << 62;

    private final Executable executable;
    private final LoadedProgram program;
    private final Device device;
    private final Memory memory;
    private final DeviceWork work;
    private final Output output;
    private final TensorMaps maps;
    private int lastStream;
    private long stackBytes;

    Launcher(
            Executable executable,
            LoadedProgram program,
            Device device,
            Memory memory,
            DeviceWork work,
            Output output) {
        this.work = work;
        this.executable = executable;
        this.program = program;
        this.device = device;
        this.memory = memory;
        this.output = output;
        maps = new TensorMaps(device, memory);
    }

    TensorMaps maps() {
        return maps;
    }

    /** A stream whose work follows that of the streams in {@code words}. */
    long fork(Words words) {
        lastStream = lastStream % Device.SIDE_STREAMS + 1;
        for (long earlier : words.next((int) words.next())) {
            device.order(lastStream, stream(earlier));
        }
        return lastStream;
    }

    private static int stream(long token) {
        if (token < 0 || token > Device.SIDE_STREAMS) {
            throw new RunError(Reason.PROGRAM_FAILED, "waits for a token that no gpu op gave");
        }
        return (int) token;
    }

    /** For the next launch. */
    void reserveStack(long bytes) {
        stackBytes = bytes;
    }

    void launch(Words words) {
        int stream = stream(words.next());
        long number = words.next();
        Extent grid = extent(words);
        Extent block = extent(words);
        long sharedBytes = words.next();
        Optional<Extent> cluster = words.nextFlag() ? Optional.of(extent(words)) : Optional.empty();
        int count = program.layout(number).words();
        long[] given = words.next(program.logs(number) ? count - 1 : count);
        launch(
                stream,
                number,
                new LaunchSizes(grid, block, sharedBytes, cluster, 0),
                given.length == count ? given : Arrays.copyOf(given, count));
    }

    /** It changes {@code parameters}, which has all the words of the kernel's layout. */
    void launch(int stream, long number, LaunchSizes asked, long[] parameters) {
        Kernel kernel = program.kernel(number);
        LaunchSizes sizes = new LaunchSizes(
                        asked.grid(), asked.block(), asked.sharedBytes(), asked.cluster(), stackBytes)
                .forKernel(kernel);
        stackBytes = 0;
        if (sizes.isEmpty()) {
            return;
        }
        sizes.check(kernel, device.describe());
        translate(program.layout(number), parameters);
        if (program.logs(number)) {
            DeviceLog.around(
                    log -> {
                        parameters[parameters.length - 1] = log;
                        work.launch(number, sizes, parameters, stream);
                    },
                    device,
                    executable.getSitesList(),
                    output);
        } else {
            work.launch(number, sizes, parameters, stream);
        }
    }

    private static Extent extent(Words words) {
        return new Extent(words.next(), words.next(), words.next());
    }

    private void translate(ParameterLayout layout, long[] parameters) {
        for (ParameterLayout.Address address : layout.addresses()) {
            int word = address.word();
            long given = parameters[word];
            switch (address.kind()) {
                case POINTER -> parameters[word] = deviceAddress(given, address.written());
                case DATA -> {
                    long data = given & ~ParameterWords.OPTIONAL;
                    boolean excused = data != given && data != 0 && !memory.holds(data) && !memory.isQuarantined(data);
                    parameters[word] = excused ? NOWHERE : deviceAddress(data, address.written());
                }
                case MEMREF -> Arrays.fill(parameters, word - 1, word + 1, deviceAddress(given, address.written()));
                case TENSOR_MAP_ADDRESS -> parameters[word] = maps.address(given, address.written());
                case TENSOR_MAP -> {
                    long[] map = maps.words(given, address.written());
                    System.arraycopy(map, 0, parameters, word, map.length);
                }
            }
        }
    }

    private long deviceAddress(long address, boolean writes) {
        return address == 0 || memory.isQuarantined(address) ? address : memory.deviceAccess(address, writes);
    }

    void copy(long stream, long to, long room, long from, long bytes) {
        if (room != bytes) {
            throw new RunError(Reason.PROGRAM_FAILED, "copies " + bytes + " bytes to a memref of " + room + " bytes");
        }
        if (bytes > 0) {
            long source = memory.deviceAccess(from, false);
            work.copy(memory.deviceAccess(to, true), source, bytes, stream(stream));
        }
    }
}
