package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.FunctionInfo;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.OpInfo;
import dev.kiln.v1.ProgramForm;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * Talks to a Kiln server over gRPC, or to an {@linkplain #embedded() embedded} Kiln. Share one among threads. A call that fails throws {@link KilnException}, and
 * interrupting its thread cancels it.
 */
public final class KilnClient implements AutoCloseable {
    private final Connection connection;
    private final AsyncKilnClient async;

    KilnClient(Connection connection) {
        this.connection = connection;
        this.async = new AsyncKilnClient(connection);
    }

    /**
     * A client of the gRPC port at {@code "HOST:PORT"}, without TLS. It connects at the first call. Calls are spread over
     * all the hosts of that name, and over several addresses that commas part, and move on from a replica that fails.
     */
    public static KilnClient forAddress(String address) {
        return builder(address).build();
    }

    /** Sets up a client of {@code "HOST:PORT"} with TLS, a token or another number of attempts. */
    public static ClientBuilder builder(String address) {
        return new ClientBuilder(address);
    }

    /**
     * A client of a Kiln in this JVM, with no server and no port. Programs compile and run in worker processes, which {@link #close} ends,
     * so a crash is only an exception here. It needs {@code dev.kiln:kiln-embedded}, JDK 25 or later, and Linux on x86-64.
     *
     * @throws IllegalStateException if one of those is missing
     */
    public static KilnClient embedded() {
        return embedded(Map.of());
    }

    /**
     * The same with settings such as {@code "kiln.max-run-time"}. They come before system properties, and those before environment variables.
     *
     * @throws IllegalArgumentException with a line for each bad setting
     */
    public static KilnClient embedded(Map<String, String> settings) {
        return new KilnClient(new Connection(Embedded.start(Map.copyOf(settings)), 1, CallOptions.DEFAULT));
    }

    /** A client on a channel that the caller has set up, retries included, and must shut down. */
    public static KilnClient forChannel(Channel channel) {
        return new KilnClient(
                new Connection(Replicas.borrowing(requireNonNull(channel, "channel")), 1, CallOptions.DEFAULT));
    }

    /** A client on the same connection, each of whose calls ends as DEADLINE_EXCEEDED after this long. Closing either closes both. */
    public KilnClient withDeadline(Duration deadline) {
        return new KilnClient(connection.withDeadline(requireNonNull(deadline, "deadline")));
    }

    /** The same calls, as futures. */
    public AsyncKilnClient async() {
        return async;
    }

    /** Compiles to PTX for the server's default chip. */
    public CompileResponse compile(Program program) {
        return await(async.compile(program));
    }

    /** Compiles to PTX for a chip such as {@code "sm_90"}. The server needs no GPU for this. */
    public CompileResponse compile(Program program, String chip) {
        return await(async.compile(program, chip));
    }

    /** Compiles with options: passes of the caller's to run first, or each stage's IR and time in the answer. */
    public CompileResponse compile(Program program, String chip, CompileOptions options) {
        return await(async.compile(program, chip, options));
    }

    /** Calls the program's {@code main} on the server's default device. */
    public RunResult run(Program program, Argument... arguments) {
        return await(async.run(program, arguments));
    }

    /** Calls a function, which the server compiles first unless its cache has it. */
    public RunResult run(Call call) {
        return await(async.run(call));
    }

    /**
     * Opens a workspace, whose buffers stay on a device between calls.
     *
     * @param device {@code "cpu"}, one such as {@code "cuda:1"}, {@code "cuda"} for the GPU with the fewest workspaces, or
     *     {@code ""} for that GPU if the server has one and else the CPU
     */
    public Workspace open(String device) {
        requireNonNull(device, "device");
        return connection.open(channel -> new Workspace(connection, channel, device));
    }

    /** Checks that a program is valid MLIR, whether or not Kiln can compile it. Returns warnings; errors throw. */
    public List<Diagnostic> verify(Program program) {
        return await(async.verify(program));
    }

    /** Checks a program as {@link #verify} does, and tells what each of its host functions takes and returns. */
    public List<FunctionInfo> functions(Program program) {
        return await(async.functions(program));
    }

    /** The same program as text, bytecode, or ops that {@link ModuleBuilder#forProgram} reads. */
    public Program convert(Program program, ProgramForm form) {
        return await(async.convert(program, form));
    }

    /** The names and summaries of a dialect's ops, or of all ops if {@code dialect} is empty. */
    public List<OpInfo> listOps(String dialect) {
        return await(async.listOps(dialect));
    }

    /** The fields and documentation of the op with this full name. NOT_FOUND if there is none. */
    public OpInfo getOp(String name) {
        return await(async.getOp(name));
    }

    /** What the server can compile for and run on, and its limits. */
    public GetCapabilitiesResponse capabilities() {
        return await(async.capabilities());
    }

    /** Lets calls in progress finish, and refuses new ones. It does nothing to a client from {@link #forChannel}. */
    @Override
    public void close() {
        connection.replicas().close();
    }

    private <T> T await(CompletableFuture<T> call) {
        try {
            return call.get();
        } catch (InterruptedException e) {
            call.cancel(false);
            Thread.currentThread().interrupt();
            throw KilnException.from(
                    Status.CANCELLED
                            .withDescription("the thread was interrupted")
                            .withCause(e)
                            .asRuntimeException(),
                    connection.replicas().authorities());
        } catch (ExecutionException e) {
            throw KilnException.rethrown(e);
        }
    }
}
