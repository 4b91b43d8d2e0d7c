package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.internal.Reason;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.ConvertRequest;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.FunctionInfo;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.GetOpRequest;
import dev.kiln.v1.GetOpResponse;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.ListOpsRequest;
import dev.kiln.v1.ListOpsResponse;
import dev.kiln.v1.OpInfo;
import dev.kiln.v1.ProgramForm;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Target;
import dev.kiln.v1.VerifyRequest;
import dev.kiln.v1.VerifyResponse;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The calls of a {@link KilnClient}, as futures. A future fails with {@link KilnException}, and cancelling it cancels its
 * call. Get one from {@link KilnClient#async()}.
 */
public final class AsyncKilnClient {
    private final Connection connection;

    AsyncKilnClient(Connection connection) {
        this.connection = connection;
    }

    /** See {@link KilnClient#compile(Program)}. */
    public CompletableFuture<CompileResponse> compile(Program program) {
        return compile(program, "");
    }

    /** See {@link KilnClient#compile(Program, String)}. */
    public CompletableFuture<CompileResponse> compile(Program program, String chip) {
        return compile(program, chip, CompileOptions.getDefaultInstance());
    }

    /** See {@link KilnClient#compile(Program, String, CompileOptions)}. */
    public CompletableFuture<CompileResponse> compile(Program program, String chip, CompileOptions options) {
        CompileRequest request = CompileRequest.newBuilder()
                .setProgram(message(program))
                .setTarget(Target.newBuilder().setChip(requireNonNull(chip, "chip")))
                .setOptions(requireNonNull(options, "options"))
                .build();
        return connection.send(
                KilnServiceGrpc.getCompileMethod(),
                request,
                response -> connection.programs().remember(request, response));
    }

    /** See {@link KilnClient#run(Program, Argument...)}. */
    public CompletableFuture<RunResult> run(Program program, Argument... arguments) {
        return run(Call.forProgram(program).withArguments(arguments));
    }

    /** See {@link KilnClient#run(Call)}. */
    public CompletableFuture<RunResult> run(Call call) {
        RunRequest request = requireNonNull(call, "call").toProto();
        Connection timed = connection.fromNow();
        Function<RunRequest, CompletableFuture<RunResult>> send =
                message -> timed.send(KilnServiceGrpc.getRunMethod(), message, answer -> new RunResult(call, answer));
        CompletableFuture<RunResult> first = send.apply(request);
        if (!request.hasArtifactId()) {
            return first;
        }
        CompletableFuture<RunResult> result = Connection.cancelling(new CompletableFuture<>(), first);
        var unused = first.whenCompleteAsync(
                (ran, error) -> {
                    Optional<RunRequest> again =
                            isArtifactGone(error) ? connection.programs().withProgram(request) : Optional.empty();
                    forward(again.map(send).orElse(first), result);
                },
                Attempts.callersContext());
        return result;
    }

    private static boolean isArtifactGone(@Nullable Throwable error) {
        return error != null
                && error.getCause() instanceof KilnException failure
                && failure.reason().equals(Reason.ARTIFACT_NOT_FOUND.name());
    }

    private static <T> void forward(CompletableFuture<T> work, CompletableFuture<T> result) {
        var unused = Connection.cancelling(result, work);
        unused = work.whenComplete((value, error) -> {
            if (error == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(error);
            }
        });
    }

    /** See {@link KilnClient#verify}. */
    public CompletableFuture<List<Diagnostic>> verify(Program program) {
        return connection.send(
                KilnServiceGrpc.getVerifyMethod(),
                VerifyRequest.newBuilder().setProgram(message(program)).build(),
                VerifyResponse::getDiagnosticsList);
    }

    /** See {@link KilnClient#functions}. */
    public CompletableFuture<List<FunctionInfo>> functions(Program program) {
        return connection.send(
                KilnServiceGrpc.getVerifyMethod(),
                VerifyRequest.newBuilder().setProgram(message(program)).build(),
                VerifyResponse::getFunctionsList);
    }

    /** See {@link KilnClient#convert}. */
    public CompletableFuture<Program> convert(Program program, ProgramForm form) {
        ConvertRequest request = ConvertRequest.newBuilder()
                .setProgram(message(program))
                .setForm(requireNonNull(form, "form"))
                .build();
        return connection.send(
                KilnServiceGrpc.getConvertMethod(), request, answer -> Program.forProto(answer.getProgram()));
    }

    /** See {@link KilnClient#listOps}. */
    public CompletableFuture<List<OpInfo>> listOps(String dialect) {
        ListOpsRequest request = ListOpsRequest.newBuilder()
                .setDialect(requireNonNull(dialect, "dialect"))
                .build();
        return connection.send(KilnServiceGrpc.getListOpsMethod(), request, ListOpsResponse::getOpsList);
    }

    /** See {@link KilnClient#getOp}. */
    public CompletableFuture<OpInfo> getOp(String name) {
        GetOpRequest request =
                GetOpRequest.newBuilder().setName(requireNonNull(name, "name")).build();
        return connection.send(KilnServiceGrpc.getGetOpMethod(), request, GetOpResponse::getOp);
    }

    /** See {@link KilnClient#capabilities}. */
    public CompletableFuture<GetCapabilitiesResponse> capabilities() {
        return connection.send(
                KilnServiceGrpc.getGetCapabilitiesMethod(),
                GetCapabilitiesRequest.getDefaultInstance(),
                Function.identity());
    }

    private static dev.kiln.v1.Program message(Program program) {
        return requireNonNull(program, "program").toProto();
    }
}
