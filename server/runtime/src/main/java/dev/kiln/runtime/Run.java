package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Nanos;
import dev.kiln.internal.plan.PlanRunner;
import dev.kiln.internal.plan.PlanValue;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.SupportCode;
import dev.kiln.runtime.device.Watch;
import dev.kiln.v1.Profile;
import dev.kiln.v1.RunCost;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;

/** One call of a host function. */
final class Run implements AutoCloseable {
    private final Executable executable;
    private final LoadedProgram program;
    private final Device device;
    private final Output output;
    private final Witness witness;
    private final Watch watch;
    private final Optional<Profiler> profiler;
    private final Memory memory;
    private final Windows windows;
    private final DeviceWork work;
    private final Tuner tuner;
    private boolean returned;
    private final Dispatcher dispatcher;

    Run(Executable executable, LoadedProgram program, Device device, Output output, Witness witness, boolean profile) {
        this.witness = witness;
        this.output = output;
        this.executable = executable;
        this.program = program;
        this.device = device;
        watch = device.watch(executable);
        profiler = profile ? Optional.of(new Profiler(executable, program, device, watch)) : Optional.empty();
        memory = new Memory(device, watch);
        windows = new Windows(device);
        work = new DeviceWork(program, device, watch, profiler);
        tuner = new Tuner(executable, program.tunings(), device, memory, work);
        dispatcher = new Dispatcher(executable, program, device, memory, work, tuner, output);
    }

    /** {@code loadNanos} is how long the program took to load. */
    Outcome call(
            SupportCode support, List<? extends Operand> arguments, SegmentAllocator resultMemory, long loadNanos) {
        try (Arena arena = Arena.ofConfined()) {
            List<MemorySegment> slots = program.plan().isPresent()
                    ? follow(program.plan().get(), arguments, arena)
                    : invoke(support, arguments, arena);
            witness.inRuntime(-1);
            dispatcher.finish();

            var updated = new ArrayList<Integer>();
            for (int i = 0; i < arguments.size(); i++) {
                if (arguments.get(i) instanceof HostTensor tensor && isWritten(arguments, i)) {
                    updated.add(i);
                    memory.hostAccess(tensor.data().address(), false);
                }
            }
            var results = new ArrayList<HostTensor>();
            for (int i = 0; i < executable.getResultsCount(); i++) {
                results.add(Slots.read(executable.getResults(i), slots.get(i), memory, resultMemory));
            }
            windows.writeBack();
            RunCost.Builder cost = windows.addTransfers(memory.cost()).setCompileTime(Nanos.toDuration(loadNanos));
            LongSupplier deviceNanos = device.lap();
            Optional<Profile> profile = profiler.map(each -> each.finish(memory.peakDeviceBytes()).toBuilder()
                    .addAllTunings(tuner.followed())
                    .build());
            long earlierNanos =
                    tuner.earlierNanos() + profiler.map(Profiler::nanos).orElse(0L);
            returned = true;
            return new Outcome(results, updated, output.toString(), work.launches(), profile, () -> {
                try {
                    return cost.setDeviceTime(Nanos.toDuration(earlierNanos + deviceNanos.getAsLong()))
                            .build();
                } catch (RunError e) {
                    throw failure(e, output);
                }
            });
        }
    }

    /** Runs the launch plan, and returns the results' slots. */
    private List<MemorySegment> follow(PlanRunner plan, List<? extends Operand> arguments, Arena arena) {
        var values = new ArrayList<PlanValue>();
        for (int i = 0; i < arguments.size(); i++) {
            Operand argument = arguments.get(i);
            values.add(
                    argument instanceof HostTensor scalar
                                    && !executable.getArguments(i).getMemref()
                            ? Slots.bits(scalar)
                            : PlanValue.Buffer.rowMajor(admit(argument, i), argument.shape()));
        }
        var slots = new ArrayList<MemorySegment>();
        for (PlanValue result :
                new PlanHost(executable, program, device, memory, dispatcher, witness).run(plan, values)) {
            slots.add(Slots.of(result, arena));
        }
        return slots;
    }

    /** Runs the host code, and returns the results' slots. */
    private List<MemorySegment> invoke(SupportCode support, List<? extends Operand> arguments, Arena arena) {
        var slots = new ArrayList<MemorySegment>();
        for (int i = 0; i < arguments.size(); i++) {
            Operand argument = arguments.get(i);
            slots.add(
                    argument instanceof HostTensor scalar
                                    && !executable.getArguments(i).getMemref()
                            ? scalar.data()
                            : Slots.of(PlanValue.Buffer.rowMajor(admit(argument, i), argument.shape()), arena));
        }
        executable.getResultsList().forEach(type -> slots.add(Slots.forResult(type, arena)));
        MemorySegment table = arena.allocate(JAVA_LONG, slots.size());
        for (int i = 0; i < slots.size(); i++) {
            table.setAtIndex(JAVA_LONG, i, slots.get(i).address());
        }
        witness.inHostCode();
        HostCall.invoke(support, program.entry(), table.address(), this::serve);
        return slots.subList(arguments.size(), slots.size());
    }

    /** An error that no op is to blame for. */
    static Failure failure(RunError error, Output output) {
        return new Failure(error.reason(), "the run " + error.getMessage()).withStdout(output.toString());
    }

    private long serve(long call, long site, long words) {
        witness.inRuntime((int) site);
        long answer = dispatcher.serve(call, site, words);
        witness.inHostCode();
        return answer;
    }

    /** Makes a memref argument known, and returns its address. */
    private long admit(Operand argument, int position) {
        long address = switch (argument) {
            case Resident resident -> memory.admit(windows.on(resident));
            case HostTensor tensor -> place(tensor);
        };
        memory.name(address, new Watch.Name(-1, position));
        return address;
    }

    /** An empty tensor gets an address of its own, since its neighbour may start at the same one. */
    private long place(HostTensor tensor) {
        if (tensor.data().byteSize() == 0) {
            return memory.allocate(0);
        }
        memory.adopt(tensor.data().address(), tensor.data().byteSize(), false, false);
        return tensor.data().address();
    }

    @SuppressWarnings("ReferenceEquality") // The same instance is how a caller says that two arguments share memory.
    private boolean isWritten(List<? extends Operand> arguments, int position) {
        boolean written = false;
        for (int i = 0; i < arguments.size(); i++) {
            written |= arguments.get(i) == arguments.get(position)
                    && executable.getArguments(i).getWritten();
        }
        return written && executable.getArguments(position).getMemref();
    }

    /** The device reuses memory in order, so kernels may outlive the run. A failed run's time must not go to the next. */
    @Override
    public void close() {
        try (watch;
                windows;
                memory;
                tuner) {
            if (!returned && !device.spoiled()) {
                windows.writeBack();
                var _ = device.lap().getAsLong();
            }
        }
    }
}
