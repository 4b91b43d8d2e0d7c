package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.kiln.v1.AllocateCommand;
import dev.kiln.v1.BorrowCommand;
import dev.kiln.v1.Device;
import dev.kiln.v1.FreeCommand;
import dev.kiln.v1.ImportCommand;
import dev.kiln.v1.IpcMemory;
import dev.kiln.v1.OpenCommand;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.WorkspaceAnswer;
import dev.kiln.v1.WorkspaceCommand;
import io.grpc.Channel;
import java.io.IOException;
import java.io.UncheckedIOException;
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
        DeviceBuffer buffer = describe(elementType, shape);
        await(send(WorkspaceCommand.newBuilder().setAllocate(buffer.allocation())));
        return buffer;
    }

    /**
     * A new buffer of zeros whose {@linkplain DeviceBuffer#memory() memory} this process maps too, so that no data crosses the wire. The server
     * must be on this machine, and have {@code kiln.shared-memory-directory}. Kernels on the CPU device use it in place. A GPU copies it for each run.
     *
     * @throws UncheckedIOException if this process cannot open the server's file
     */
    public DeviceBuffer allocateShared(Type elementType, long... shape) {
        DeviceBuffer buffer = describe(elementType, shape);
        String file = await(send(WorkspaceCommand.newBuilder().setAllocateShared(buffer.allocation())))
                .getShared();
        try {
            return buffer.in(SharedFile.of(file, buffer.byteSize()));
        } catch (IOException e) {
            buffer.close();
            throw new UncheckedIOException(
                    "cannot map " + file
                            + "; the server must be on this machine, with its kiln.shared-memory-directory at the same path here",
                    e);
        }
    }

    /**
     * What {@link DeviceBuffer#lend} has offered, as a buffer here that cannot be written. Close it before the lender's workspace:
     * if that ends first, this one is lost.
     */
    public DeviceBuffer borrow(String loan) {
        String name = newName();
        AllocateCommand lent = await(send(WorkspaceCommand.newBuilder()
                        .setBorrow(BorrowCommand.newBuilder().setBuffer(name).setLoan(requireNonNull(loan, "loan")))))
                .getBorrowed();
        return new DeviceBuffer(
                        this,
                        name,
                        Type.mlir(lent.getElementType()),
                        lent.getShapeList().stream().mapToLong(Long::longValue).toArray())
                .ofAnothers();
    }

    /**
     * A buffer in a GPU's memory that a process on the server's machine has allocated. {@code CudaIpc} in kiln-sdk-cuda does all that this needs.
     *
     * @param secret at least 16 random bytes, with the first 16 of whose SHA-256 the memory starts until this returns
     */
    public DeviceBuffer importIpc(IpcMemory memory, byte[] secret, Type elementType, long... shape) {
        DeviceBuffer buffer = describe(elementType, shape);
        await(send(WorkspaceCommand.newBuilder()
                .setImportIpc(ImportCommand.newBuilder()
                        .setBuffer(buffer.allocation())
                        .setMemory(memory)
                        .setSecret(ByteString.copyFrom(secret)))));
        return buffer.ofAnothers();
    }

    /** One with a new name, which the server does not know yet. */
    DeviceBuffer describe(Type elementType, long[] shape) {
        return new DeviceBuffer(this, newName(), elementType, shape);
    }

    private static String newName() {
        return "b" + NAMES.incrementAndGet();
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
    void free(String buffer, boolean waits) {
        CompletableFuture<?> done = stream.sendUnlessClosed(WorkspaceCommand.newBuilder()
                .setFree(FreeCommand.newBuilder().setBuffer(buffer))
                .build());
        if (waits) {
            stream.await(done.exceptionally(gone -> null));
        }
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
