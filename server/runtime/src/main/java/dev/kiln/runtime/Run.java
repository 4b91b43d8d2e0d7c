package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.Failure;
import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.v1.Executable;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.LaunchSizes;
import dev.kiln.runtime.device.LaunchSizes.Extent;
import dev.kiln.runtime.device.RunError;
import dev.kiln.runtime.device.SupportCode;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelParameter;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/** One call of a host function, and the runtime calls that it makes. */
final class Run implements AutoCloseable {
    private final Executable executable;
    private final LoadedProgram program;
    private final Device device;
    private final Output output;
    private final Memory memory;
    private final SparseProducts sparse;

    Run(Executable executable, LoadedProgram program, Device device, Output output) {
        this.output = output;
        this.executable = executable;
        this.program = program;
        this.device = device;
        memory = new Memory(device);
        sparse = new SparseProducts(program, device, memory);
    }

    Outcome call(SupportCode support, List<HostTensor> arguments, Arena resultMemory) {
        try (Arena arena = Arena.ofConfined()) {
            var slots = new ArrayList<MemorySegment>();
            for (int i = 0; i < arguments.size(); i++) {
                HostTensor tensor = arguments.get(i);
                slots.add(
                        executable.getArguments(i).getMemref()
                                ? Slots.descriptor(place(tensor), tensor.shape(), arena)
                                : tensor.data());
            }
            executable.getResultsList().forEach(type -> slots.add(Slots.forResult(type, arena)));
            MemorySegment table = arena.allocateFrom(
                    JAVA_LONG, slots.stream().mapToLong(MemorySegment::address).toArray());
            HostCall.invoke(support, program.entry(), table.address(), this::serve);
            device.synchronize();

            List<Integer> updated = updated(arguments);
            updated.forEach(i -> memory.hostAccess(arguments.get(i).data().address(), false));
            List<HostTensor> results = IntStream.range(0, executable.getResultsCount())
                    .mapToObj(i ->
                            Slots.read(executable.getResults(i), slots.get(arguments.size() + i), memory, resultMemory))
                    .toList();
            return new Outcome(results, updated, output.toString());
        }
    }

    /** An empty tensor gets an address of its own, since its neighbour may start at the same one. */
    private long place(HostTensor tensor) {
        if (tensor.data().byteSize() == 0) {
            return memory.allocate(0);
        }
        memory.adopt(tensor.data().address(), tensor.data().byteSize(), false);
        return tensor.data().address();
    }

    @SuppressWarnings("ReferenceEquality") // The same instance is how a caller says that two arguments share memory.
    private List<Integer> updated(List<HostTensor> arguments) {
        return IntStream.range(0, arguments.size())
                .filter(i -> executable.getArguments(i).getMemref())
                .filter(i -> IntStream.range(0, arguments.size())
                        .anyMatch(j -> arguments.get(j) == arguments.get(i)
                                && executable.getArguments(j).getWritten()))
                .boxed()
                .toList();
    }

    private long serve(long call, long site, long words) {
        try {
            return dispatch(Objects.requireNonNull(RuntimeCall.forNumber((int) call)), (int) site, new Words(words));
        } catch (RunError e) {
            throw site < 0
                    ? e
                    : Failure.at(e.reason(), executable.getSites((int) site), String.valueOf(e.getMessage()));
        }
    }

    private long dispatch(RuntimeCall call, int site, Words words) {
        switch (call) {
            case RUNTIME_CALL_ALLOCATE -> {
                return memory.allocate(words.next());
            }
            case RUNTIME_CALL_CREATE_COO -> {
                return sparse.createMatrix(words);
            }
            case RUNTIME_CALL_CREATE_VECTOR -> {
                return sparse.createVector(words);
            }
            case RUNTIME_CALL_FREE -> memory.free(words.next());
            case RUNTIME_CALL_ADOPT -> memory.adopt(words.next(), words.next(), words.nextFlag());
            case RUNTIME_CALL_HOST_ACCESS -> memory.hostAccess(words.next(), words.nextFlag());
            case RUNTIME_CALL_LAUNCH -> launch(words);
            case RUNTIME_CALL_COPY -> copy(words.next(), words.next(), words.next(), words.next());
            case RUNTIME_CALL_DESTROY_HANDLE -> sparse.destroy(words.next());
            case RUNTIME_CALL_SPMV -> sparse.multiply(words);
            case RUNTIME_CALL_PRINT -> output.print(executable.getSites(site).getMessage(), words);
            case RUNTIME_CALL_PRINT_MEMREF ->
                new MemrefPrinter(
                                output,
                                Scalar.named(executable.getSites(site).getMessage())
                                        .orElseThrow(),
                                words)
                        .print(memory);
            case RUNTIME_CALL_FAIL ->
                throw new RunError(
                        Reason.PROGRAM_FAILED, executable.getSites(site).getMessage());
            case RUNTIME_CALL_OUT_OF_BOUNDS ->
                throw new RunError(
                        Reason.INDEX_OUT_OF_BOUNDS,
                        "would index dimension %d of its memref from %d to %d, but that dimension's size is %d"
                                .formatted(words.next(), words.next(), words.next(), words.next()));
            case RUNTIME_CALL_UNSPECIFIED, UNRECOGNIZED -> throw new IllegalArgumentException(call.toString());
        }
        return 0;
    }

    private void launch(Words words) {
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
        int length = kernel.getParametersList().stream().mapToInt(Run::length).sum();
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

    private void copy(long to, long room, long from, long bytes) {
        if (room != bytes) {
            throw new RunError(Reason.PROGRAM_FAILED, "copies " + bytes + " bytes to a memref of " + room + " bytes");
        }
        if (bytes > 0) {
            long source = memory.deviceAccess(from, false);
            device.copy(memory.deviceAccess(to, true), source, bytes);
        }
    }

    /** A run that failed may have left kernels running, which must not outlive its memory. */
    @Override
    public void close() {
        try (memory) {
            if (!device.spoiled()) {
                device.synchronize();
            }
        }
    }
}
