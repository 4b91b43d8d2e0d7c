package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.v1.Device;
import dev.kiln.v1.FreeCommand;
import dev.kiln.v1.OpenCommand;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.WorkspaceAnswer;
import dev.kiln.v1.WorkspaceCommand;
import io.grpc.Channel;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Buffers that stay on one device between calls. Get one from {@link KilnClient#open}, and close it to free them all.
 *
 * <pre>{@code
 * try (var gpu = kiln.open("cuda")) {
 *     DeviceBuffer x = gpu.upload(Tensor.of(values));
 *     gpu.run(program, x);
 *     values = x.download().toFloatArray();
 * }
 * }</pre>
 *
 * <p>Work runs in the order asked, and threads may share a workspace. A failed call throws {@link KilnException}, and
 * the workspace goes on, unless a fault has lost its buffers: every later call then fails as {@code WORKSPACE_LOST}.
 * The client's deadline bounds each wait. Passing it, or an interrupt, ends the workspace.
 */
public final class Workspace implements AutoCloseable {
    /** No two buffers of this JVM have one name, so that a workspace never takes another's buffer for its own. */
    private static final AtomicLong NAMES = new AtomicLong();

    /** Half of what the server keeps for a workspace, which leaves room for functions that run by program. */
    private static final int KEPT_FUNCTIONS = 128;

    /** A submitted call's future, which knows whether its caller has asked for the outcome. */
    private final class Submitted extends CompletableFuture<RunResult> {
        @Override
        public RunResult get() throws InterruptedException, ExecutionException {
            try {
                return super.get();
            } finally {
                unheard.remove(this);
            }
        }

        @Override
        public RunResult get(long timeout, TimeUnit unit)
                throws InterruptedException, ExecutionException, TimeoutException {
            try {
                return super.get(timeout, unit);
            } catch (ExecutionException e) {
                unheard.remove(this);
                throw e;
            }
        }

        @Override
        public RunResult join() {
            try {
                return super.join();
            } finally {
                unheard.remove(this);
            }
        }
    }

    private final CommandStream stream;
    private final Device device;
    private final SentPrograms programs;

    /** The artifact ids and entries that have run here, the least recently run first. */
    private final Map<List<String>, Boolean> kept = new LinkedHashMap<>(16, 0.75f, true);

    /** The submitted calls that have failed without their caller's knowledge. */
    private final Map<Submitted, KilnException> unheard = Collections.synchronizedMap(new LinkedHashMap<>());

    private volatile CompletableFuture<?> lastSubmitted = CompletableFuture.completedFuture(true);

    Workspace(Connection connection, Channel channel, String device) {
        programs = connection.programs();
        stream = CommandStream.start(connection, channel);
        this.device = stream.await(stream.send(WorkspaceCommand.newBuilder()
                        .setOpen(OpenCommand.newBuilder().setDevice(device))
                        .build()))
                .getOpened();
    }

    /** The device that holds the buffers. */
    public Device device() {
        return device;
    }

    /** A new buffer of zeros. It may hold more than 2 GiB. */
    public DeviceBuffer allocate(Type elementType, long... shape) {
        DeviceBuffer buffer = new DeviceBuffer(this, "b" + NAMES.incrementAndGet(), elementType, shape);
        await(send(WorkspaceCommand.newBuilder().setAllocate(buffer.allocation())));
        return buffer;
    }

    /** A new buffer with a tensor's type, shape and elements. */
    public DeviceBuffer upload(Tensor tensor) {
        DeviceBuffer buffer = allocate(requireNonNull(tensor, "tensor").elementType(), tensor.shape());
        buffer.upload(tensor);
        return buffer;
    }

    /** Calls the program's {@code main}. Its arguments may be this workspace's buffers, which it changes in place. */
    public RunResult run(Program program, Argument... arguments) {
        return run(Call.forProgram(program).withArguments(arguments));
    }

    /** Calls a function on the workspace's device, and waits for it. */
    public RunResult run(Call call) {
        stream.requireOwnThread();
        return new RunResult(call, await(sendRun(call)).getRan());
    }

    /**
     * Queues a call without waiting for it, which is far quicker for many small ones. It blocks only while thousands are
     * queued. Cancelling the future does not stop the call. A callback that uses the workspace needs one of the future's
     * {@code ...Async} methods.
     *
     * <p>Calls queued after a failed one still run. So that no failure passes unseen, one that has not come out of its
     * future's {@code get} or {@code join} is thrown by the workspace's next method that waits.
     */
    public CompletableFuture<RunResult> submit(Call call) {
        stream.requireOwnThread();
        return submitInOrder(call);
    }

    private synchronized CompletableFuture<RunResult> submitInOrder(Call call) {
        Submitted result = new Submitted();
        lastSubmitted = sendRun(call).handle((answer, error) -> {
            if (error instanceof KilnException failure) {
                unheard.put(result, failure);
                return result.completeExceptionally(failure);
            }
            return result.complete(new RunResult(call, answer.getRan()));
        });
        return result;
    }

    /** Waits for the calls that were submitted. */
    public void sync() {
        await(lastSubmitted);
    }

    /** Waits for the calls that were submitted, and frees every buffer. */
    @Override
    public void close() {
        stream.close();
        throwUnheard();
    }

    /** A workspace that has ended has nothing left to free. */
    void free(String buffer) {
        stream.sendUnlessClosed(WorkspaceCommand.newBuilder()
                .setFree(FreeCommand.newBuilder().setBuffer(buffer))
                .build());
    }

    CompletableFuture<WorkspaceAnswer> send(WorkspaceCommand.Builder command) {
        return stream.send(command.build());
    }

    /** An earlier failure goes first, since it may be the cause of this one. */
    <T> T await(CompletableFuture<T> answer) {
        try {
            return stream.await(answer);
        } finally {
            throwUnheard();
        }
    }

    private void throwUnheard() {
        KilnException first;
        synchronized (unheard) {
            if (unheard.isEmpty()) {
                return;
            }
            first = unheard.values().iterator().next();
            unheard.clear();
        }
        throw first.again();
    }

    /**
     * A run cannot be sent again without changing its place in the order. So an artifact's first run here carries the
     * program, which the workspace then keeps under the id.
     */
    private CompletableFuture<WorkspaceAnswer> sendRun(Call call) {
        RunRequest request = requireNonNull(call, "call").toProto();
        synchronized (this) {
            if (request.hasArtifactId() && isNew(List.of(request.getArtifactId(), request.getEntry()))) {
                request = programs.withProgram(request).orElse(request);
            }
            return send(WorkspaceCommand.newBuilder().setRun(request));
        }
    }

    private boolean isNew(List<String> function) {
        boolean added = kept.put(function, true) == null;
        if (kept.size() > KEPT_FUNCTIONS) {
            kept.remove(kept.keySet().iterator().next());
        }
        return added;
    }
}
