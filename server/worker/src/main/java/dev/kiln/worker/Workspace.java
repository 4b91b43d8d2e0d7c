package dev.kiln.worker;

import static dev.kiln.runtime.device.Device.ALIGNMENT;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Failure;
import dev.kiln.internal.TensorCodec;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.protocol.Answers;
import dev.kiln.protocol.Arguments;
import dev.kiln.protocol.Chunks;
import dev.kiln.protocol.v1.Call;
import dev.kiln.protocol.v1.Step;
import dev.kiln.runtime.Executor;
import dev.kiln.runtime.HostTensor;
import dev.kiln.runtime.Operand;
import dev.kiln.runtime.Outcome;
import dev.kiln.v1.CommandError;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Limits;
import dev.kiln.v1.RunResponse;
import dev.kiln.v1.Tensor;
import dev.kiln.v1.WorkspaceAnswer;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/** The buffers and programs of the workspace that has this executor, and what each of its commands does. */
final class Workspace implements AutoCloseable {

    private record Loaded(String key, Executable executable) {}

    private final Executor executor;
    private final String device;
    private final List<Diagnostic> warnings;
    private final Limits limits;
    private final Arena arena = Arena.ofConfined();
    private final Buffers buffers;
    final Sharing sharing;
    private final Map<Integer, Loaded> programs = new HashMap<>();

    /** The device must be active. Each run gets the warnings. */
    Workspace(Executor executor, String device, List<Diagnostic> warnings, Limits limits, FileChannel sharedFile)
            throws IOException {
        this.executor = executor;
        this.device = device;
        this.limits = limits;
        this.warnings = warnings;
        MemorySegment slots = sharedFile.map(FileChannel.MapMode.READ_WRITE, 0, Chunks.offset(Chunks.SLOTS), arena);
        buffers = new Buffers(executor, device, slots, arena.allocate(Chunks.MAX_BYTES));
        sharing = new Sharing(executor, device, buffers);
    }

    /** Starts a step. Its answer may wait for the device, so that many runs can be queued there before any is awaited. */
    Supplier<WorkspaceAnswer> start(Step step) throws IOException {
        try {
            if (step.hasCall()) {
                return call(step.getCall());
            }
            WorkspaceAnswer answer = perform(step);
            return () -> answer;
        } catch (RunError e) {
            return () -> failed(new Failure(e.reason(), "the command " + e.getMessage()));
        } catch (Failure e) {
            return () -> failed(e);
        }
    }

    /** Whether a fault has made the buffers useless. */
    boolean lost() {
        return executor.spoiled();
    }

    private WorkspaceAnswer failed(Failure failure) {
        CommandError.Builder error = failure.toCommandError().toBuilder();
        if (lost()) {
            error.setMessage(error.getMessage() + Answers.BUFFERS_LOST);
        }
        return WorkspaceAnswer.newBuilder().setError(error).build();
    }

    private WorkspaceAnswer perform(Step step) throws IOException {
        WorkspaceAnswer.Builder answer =
                WorkspaceAnswer.newBuilder().setDone(WorkspaceAnswer.Done.getDefaultInstance());
        switch (step.getKindCase()) {
            case ALLOCATE -> buffers.allocate(step.getAllocate());
            case UPLOAD -> buffers.upload(step.getUpload());
            case DOWNLOAD -> answer.setData(buffers.download(step.getDownload()));
            case FREE -> buffers.free(step.getFree().getBuffer());
            case SLICE -> buffers.slice(step.getSlice());
            case COPY -> buffers.copy(step.getCopy());
            case ALLOCATE_SHARED -> answer.setShared(sharing.allocate(step.getAllocateShared(), step.getFile()));
            case LEND -> answer.setLoan(sharing.lend(step.getLend(), step.getFile()));
            case BORROW -> answer.setBorrowed(sharing.borrow(step.getBorrow(), step.getFile()));
            case EXPORT_IPC -> answer.setExported(sharing.export(step.getExportIpc()));
            case IMPORT_IPC -> sharing.importIpc(step.getImportIpc());
            case REFUSED -> answer.setError(step.getRefused());
            case CALL, KIND_NOT_SET -> throw new IllegalArgumentException("an empty step");
        }
        return answer.build();
    }

    private Supplier<WorkspaceAnswer> call(Call call) throws IOException {
        if (!call.getKey().isEmpty()) {
            programs.put(call.getProgram(), new Loaded(call.getKey(), Executable.parseFrom(call.getExecutable())));
        }
        Loaded program = Objects.requireNonNull(programs.get(call.getProgram()));
        try (Arena memory = Arena.ofConfined()) {
            List<Operand> arguments = Arguments.<Operand>read(
                    call.getArgumentsList(),
                    tensor -> toHost(tensor, memory),
                    (name, position) ->
                            buffers.get(name, buffers.has(name) ? "" : Arguments.place(position) + ".buffer"));
            Outcome outcome = executor.run(
                    program.key, program.executable, device, arguments, new Results(memory, limits), call.getProfile());
            RunResponse.Builder response = RunResponse.newBuilder()
                    .setDevice(device)
                    .setStdout(outcome.stdout())
                    .addAllDiagnostics(program.executable.getDiagnosticsList())
                    .addAllDiagnostics(warnings);
            outcome.profile().ifPresent(response::setProfile);
            addTensors(response, outcome, arguments, call.getPlainValues());
            return () -> {
                try {
                    response.setCost(Answers.withCompile(outcome.cost().get(), call.getCompileNanos()));
                    return WorkspaceAnswer.newBuilder().setRan(response).build();
                } catch (Failure e) {
                    return failed(e);
                }
            };
        }
    }

    private void addTensors(RunResponse.Builder response, Outcome outcome, List<Operand> arguments, boolean plain) {
        List<HostTensor> tensors = new ArrayList<>(outcome.results());
        outcome.updatedArguments().forEach(position -> tensors.add((HostTensor) arguments.get(position)));
        long bytes = 0;
        for (HostTensor tensor : tensors) {
            bytes += Answers.size(tensor.type(), tensor.data().byteSize(), plain);
        }
        Answers.checkSize(bytes, limits);
        outcome.results().forEach(result -> response.addResults(toMessage(result, plain)));
        for (int position : outcome.updatedArguments()) {
            response.putUpdatedArguments(position, toMessage((HostTensor) arguments.get(position), plain));
        }
    }

    /** One byte more, since the address just past a buffer counts as its own. */
    private static HostTensor toHost(TensorCodec.Dense tensor, Arena memory) {
        int bytes = tensor.data().size();
        MemorySegment data = memory.allocate(bytes + 1L, ALIGNMENT).asSlice(0, bytes);
        tensor.data().copyTo(data.asByteBuffer());
        return new HostTensor(tensor.type(), tensor.shape(), data);
    }

    private static Tensor toMessage(HostTensor tensor, boolean plain) {
        ByteString data = ByteString.copyFrom(tensor.data().asByteBuffer());
        return TensorCodec.encode(new TensorCodec.Dense(tensor.type(), tensor.shape(), data), plain);
    }

    @Override
    public void close() {
        buffers.close();
        sharing.close();
        arena.close();
    }
}
