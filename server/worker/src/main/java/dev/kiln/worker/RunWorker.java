package dev.kiln.worker;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.protocol.Journal;
import dev.kiln.protocol.SharedTensors;
import dev.kiln.protocol.v1.Open;
import dev.kiln.protocol.v1.Probed;
import dev.kiln.protocol.v1.Ran;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.protocol.v1.Run;
import dev.kiln.protocol.v1.SharedTensor;
import dev.kiln.runtime.Executor;
import dev.kiln.runtime.HostTensor;
import dev.kiln.runtime.Outcome;
import dev.kiln.runtime.Witness;
import dev.kiln.runtime.cuda.Cuda;
import dev.kiln.runtime.device.Budget;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.Limits;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs executables: one at a time on arguments that lie in the shared file, or as the steps of a workspace. */
final class RunWorker implements Worker {
    /** A workspace that is silent for this long gives back the memory that it kept for its next runs. */
    private static final Duration TRIM_AFTER = Duration.ofSeconds(1);

    private final Cuda cuda = Cuda.find();
    private final Front front;
    private final Limits limits;
    private final FileChannel memory;
    private final Journal journal;
    private final Budget budget;
    private final Executor executor;
    private @Nullable StepRunner steps;

    RunWorker(Front front, Limits limits, FileChannel memory, Journal journal) {
        this.front = front;
        this.limits = limits;
        this.memory = memory;
        this.journal = journal;
        executor = new Executor(
                cuda.devices(),
                limits.getMaxCpuThreads(),
                limits.getMaxOutputCharacters(),
                new Witness() {
                    @Override
                    public void printed(String text) {
                        journal.append(text);
                    }

                    @Override
                    public void inHostCode() {
                        journal.doing(Journal.Doing.HOST_CODE, -1);
                    }

                    @Override
                    public void inRuntime(int site) {
                        journal.doing(Journal.Doing.RUNTIME_CALL, site);
                    }
                },
                front);
        budget = new Budget(front, executor::trim);
    }

    @Override
    public GetCapabilitiesResponse capabilities() {
        return GetCapabilitiesResponse.newBuilder()
                .addAllDevices(executor.devices())
                .setCudaVersion(cuda.version())
                .addAllGpuProblems(cuda.problems())
                .build();
    }

    @Override
    public void prepare() throws IOException {
        if (executor.holdsSpareMemory() && !front.awaitRequest(TRIM_AFTER)) {
            try {
                ScopedValue.where(Budget.CURRENT, budget).run(executor::trim);
            } catch (RunError _) {
                // The device is spoiled, and will tell the next command so.
            }
            budget.settle();
        }
    }

    @Override
    public Reply.Builder handle(Request request) throws IOException {
        try {
            return ScopedValue.where(Budget.CURRENT, budget).call(() -> switch (request.getWorkCase()) {
                case RUN -> run(request.getRun());
                case OPEN -> open(request.getOpen());
                case STEPS -> Objects.requireNonNull(steps).take(request.getSteps());
                case CLOSE -> close();
                case PROBE -> Reply.newBuilder().setProbed(probe());
                default -> throw new IllegalArgumentException("an executor cannot do " + request.getWorkCase());
            });
        } catch (RunError e) {
            throw new Failure(e.reason(), "the workspace " + e.getMessage());
        } finally {
            budget.settle();
        }
    }

    /** It changes the active device, which an open workspace relies on. */
    private Probed.Builder probe() {
        try {
            return Probed.newBuilder().putAllUsedBytes(steps == null ? executor.probe() : Map.of());
        } catch (RunError e) {
            return Probed.newBuilder().setProblem(String.valueOf(e.getMessage()));
        }
    }

    private Reply.Builder open(Open open) throws IOException {
        String device = activateAny(open.getDevicesList());
        var workspace = new Workspace(executor, device, open.getWarningsList(), limits, memory);
        steps = new StepRunner(workspace, front, journal, budget);
        return Reply.newBuilder().setOpened(device);
    }

    private String activateAny(List<String> devices) {
        for (String device : devices.subList(0, devices.size() - 1)) {
            try {
                executor.activate(device);
                return device;
            } catch (RunError e) {
                if (e.reason() != Reason.DEVICE_NOT_AVAILABLE) {
                    throw e;
                }
            }
        }
        executor.activate(devices.getLast());
        return devices.getLast();
    }

    private Reply.Builder close() {
        Objects.requireNonNull(steps).close();
        steps = null;
        executor.leaveDevice();
        return Reply.newBuilder().setDone(true);
    }

    /** The results go after the arguments, in the shared file. */
    private Reply.Builder run(Run run) throws IOException {
        Executable executable = Executable.parseFrom(run.getExecutable());
        try (Arena arena = Arena.ofConfined()) {
            long end = end(run.getArgumentsList());
            List<HostTensor> arguments = views(run.getArgumentsList(), map(0, end, arena));
            Outcome outcome = executor.run(
                    run.getKey(), executable, run.getDevice(), arguments, new Results(arena, limits), run.getProfile());

            Ran.Builder ran = Ran.newBuilder()
                    .addAllUpdatedArguments(outcome.updatedArguments())
                    .setStdout(outcome.stdout())
                    .putAllLaunches(outcome.launches())
                    .setCost(outcome.cost().get())
                    .addAllDiagnostics(executable.getDiagnosticsList());
            outcome.profile().ifPresent(ran::setProfile);
            for (HostTensor result : outcome.results()) {
                SharedTensor shared = SharedTensors.at(end, result.type(), result.shape());
                long bytes = SharedTensors.bytes(shared);
                MemorySegment.copy(result.data(), 0, map(end, bytes, arena), 0, bytes);
                ran.addResults(shared);
                end = SharedTensors.after(shared);
            }
            return Reply.newBuilder().setRan(ran);
        } finally {
            executor.leaveDevice();
        }
    }

    @Override
    public boolean spoiled() {
        return executor.spoiled();
    }

    private MemorySegment map(long offset, long bytes, Arena arena) throws IOException {
        return memory.map(FileChannel.MapMode.READ_WRITE, offset, bytes, arena);
    }

    private static long end(List<SharedTensor> tensors) {
        return tensors.stream().mapToLong(SharedTensors::after).max().orElse(0);
    }

    /** Arguments that are one buffer become one instance, which is how the executor knows. */
    private static List<HostTensor> views(List<SharedTensor> tensors, MemorySegment file) {
        Map<Long, HostTensor> byOffset = new HashMap<>();
        return tensors.stream()
                .map(tensor -> byOffset.computeIfAbsent(
                        tensor.getOffset(),
                        offset -> new HostTensor(
                                SharedTensors.type(tensor),
                                tensor.getShapeList(),
                                file.asSlice(offset, SharedTensors.bytes(tensor)))))
                .toList();
    }
}
