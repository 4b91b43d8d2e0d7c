package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.SupportCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** One call of a host function. */
final class Run implements AutoCloseable {
    private final Executable executable;
    private final LoadedProgram program;
    private final Device device;
    private final Output output;
    private final Memory memory;
    private final Dispatcher dispatcher;

    Run(Executable executable, LoadedProgram program, Device device, Output output) {
        this.output = output;
        this.executable = executable;
        this.program = program;
        this.device = device;
        memory = new Memory(device);
        dispatcher = new Dispatcher(executable, program, device, memory, output);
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
            HostCall.invoke(support, program.entry(), table.address(), dispatcher);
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
