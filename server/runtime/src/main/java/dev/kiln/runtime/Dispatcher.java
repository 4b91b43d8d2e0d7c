package dev.kiln.runtime;

import dev.kiln.internal.Failure;
import dev.kiln.internal.KernelLog;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Watch;
import dev.kiln.runtime.sparse.SparseRuntime;
import dev.kiln.v1.Diagnostic;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Answers the runtime calls of one run's host code. */
final class Dispatcher implements HostCall.Server {
    /** Programs' clocks count from 1970, as those of MLIR's runner do, but never step. */
    private static final long NANOS_AT_ORIGIN =
            TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - System.nanoTime();

    private final Executable executable;
    private final Device device;
    private final Output output;
    private final Memory memory;
    private final Launcher launcher;
    private final SparseRuntime sparse;
    private final DeviceWork work;
    private final Tuner tuner;

    /** A sanitized run launches a loop that would leave its memref, so that the error can name the thread. */
    private @Nullable Failure outOfBounds;

    Dispatcher(
            Executable executable,
            LoadedProgram program,
            Device device,
            Memory memory,
            DeviceWork work,
            Tuner tuner,
            Output output) {
        this.work = work;
        this.tuner = tuner;
        this.executable = executable;
        this.device = device;
        this.output = output;
        this.memory = memory;
        launcher = new Launcher(executable, program, device, memory, work, output);
        sparse = new SparseRuntime(new SparseMachine(program, device, memory, work));
    }

    @Override
    public long serve(long call, long site, long words) {
        work.at((int) site);
        try {
            return dispatch(Objects.requireNonNull(RuntimeCall.forNumber((int) call)), (int) site, new Words(words));
        } catch (RunError e) {
            throw blame(e, (int) site);
        }
    }

    /** Notes the op that the next work is for. */
    void at(int site) {
        work.at(site);
    }

    Launcher launcher() {
        return launcher;
    }

    /** The error of work for the op at this site, or for none if that is negative. */
    RuntimeException blame(RunError error, int site) {
        if (error.kernelSite().isPresent()) {
            Diagnostic op = executable.getSites(error.kernelSite().getAsInt());
            return Failure.at(error.reason(), op, op.getMessage());
        }
        return site < 0
                ? error
                : Failure.at(error.reason(), executable.getSites(site), String.valueOf(error.getMessage()));
    }

    private long dispatch(RuntimeCall call, int site, Words words) {
        switch (call) {
            case RUNTIME_CALL_ALLOCATE -> {
                return memory.allocateForProgram(words.next());
            }
            case RUNTIME_CALL_MULTIPROCESSORS -> {
                return device.describe().getMultiprocessors();
            }
            case RUNTIME_CALL_SPARSE -> {
                return sparse.serve(words::next);
            }
            case RUNTIME_CALL_FORK -> {
                return launcher.fork(words);
            }
            case RUNTIME_CALL_CREATE_TENSOR_MAP -> {
                return launcher.maps().create(words);
            }
            case RUNTIME_CALL_CHOOSE -> {
                return tuner.choose(site, words);
            }
            case RUNTIME_CALL_MARK -> {
                return memory.mark();
            }
            case RUNTIME_CALL_CLOCK -> {
                device.synchronize();
                return NANOS_AT_ORIGIN + System.nanoTime();
            }
            case RUNTIME_CALL_SWEEP -> memory.sweep(words.next(), words.next((int) words.next()));
            case RUNTIME_CALL_KEEP -> memory.keep(words.next());
            case RUNTIME_CALL_FENCE -> device.fence();
            case RUNTIME_CALL_FREE -> memory.free(words.next());
            case RUNTIME_CALL_ADOPT -> {
                long start = words.next();
                memory.adopt(start, words.next(), words.nextFlag(), words.nextFlag());
                memory.name(start, new Watch.Name(site, -1));
            }
            case RUNTIME_CALL_NAME -> memory.name(words.next(), new Watch.Name(site, -1));
            case RUNTIME_CALL_STORED_POISON -> memory.storedPoison(words.next(), words.next());
            case RUNTIME_CALL_HOST_ACCESS -> memory.hostAccess(words.next(), words.nextFlag());
            case RUNTIME_CALL_RESERVE_STACK -> launcher.reserveStack(words.next());
            case RUNTIME_CALL_LAUNCH -> launcher.launch(words);
            case RUNTIME_CALL_COPY ->
                launcher.copy(words.next(), words.next(), words.next(), words.next(), words.next());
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
            case RUNTIME_CALL_FAIL_ROW ->
                throw new RunError(
                        Reason.PROGRAM_FAILED,
                        executable.getSites(site).getMessage() + KernelLog.describeRow(words.next()));
            case RUNTIME_CALL_OUT_OF_BOUNDS -> outOfBounds(site, words);
            case RUNTIME_CALL_UNSPECIFIED, UNRECOGNIZED -> throw new IllegalArgumentException(call.toString());
        }
        return 0;
    }

    private void outOfBounds(int site, Words words) {
        String predicate = "would index dimension %d of its memref from %d to %d, but that dimension's size is %d"
                .formatted(words.next(), words.next(), words.next(), words.next());
        outOfBounds(Failure.at(Reason.INDEX_OUT_OF_BOUNDS, executable.getSites(site), predicate));
    }

    void outOfBounds(Failure failure) {
        if (!executable.getSanitizes()) {
            throw failure;
        }
        if (outOfBounds == null) {
            outOfBounds = new Failure(Reason.PROGRAM_FAILED, failure.diagnostics());
        }
    }

    /** Call it when the host code has returned. */
    void finish() {
        if (outOfBounds != null) {
            throw outOfBounds;
        }
    }
}
