package dev.kiln.sdk;

import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.OpenWorkspaceRequest;
import dev.kiln.v1.OpenWorkspaceResponse;
import dev.kiln.v1.WorkspaceAnswer;
import dev.kiln.v1.WorkspaceCommand;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A workspace's gRPC stream: commands out, and a future for each answer.
 *
 * <p>A message costs more than a small command does. So a command goes at once only if none is unanswered. Otherwise it
 * waits until its batch is full, all before it are answered, or someone waits for it.
 */
final class CommandStream extends ClientCall.Listener<OpenWorkspaceResponse> {
    private static final int BATCH_COMMANDS = 128;
    private static final int BATCH_BYTES = 64 << 10;
    private static final int MAX_UNANSWERED = 4096;

    /** More than a chunk, so that an upload's next one is ready when the socket has taken the last. */
    private static final int UNSENT_BYTES = 2 << 20;

    private final Connection connection;
    private final String server;
    private final ClientCall<OpenWorkspaceRequest, OpenWorkspaceResponse> call;
    private final CompletableFuture<Status> closed = new CompletableFuture<>();

    /** The futures of the commands that were sent, and then of those in the batch. */
    private final Queue<CompletableFuture<WorkspaceAnswer>> unanswered = new ArrayDeque<>();

    private OpenWorkspaceRequest.Builder batch = OpenWorkspaceRequest.newBuilder();
    private int batchBytes;
    private boolean closing;
    private @Nullable KilnException ended;
    private volatile @Nullable Thread answering;

    private CommandStream(Connection connection, Channel channel) {
        server = channel.authority();
        this.connection = connection;
        call = channel.newCall(
                KilnServiceGrpc.getOpenWorkspaceMethod(),
                connection
                        .options()
                        .withMaxInboundMessageSize(Integer.MAX_VALUE)
                        .withOnReadyThreshold(UNSENT_BYTES));
    }

    static CommandStream start(Connection connection, Channel channel) {
        CommandStream stream = new CommandStream(connection, channel);
        stream.call.start(stream, new Metadata());
        stream.call.request(Integer.MAX_VALUE);
        return stream;
    }

    /** Queues a command, once there is room. The future fails with {@link KilnException}. */
    synchronized CompletableFuture<WorkspaceAnswer> send(WorkspaceCommand command) {
        requireOwnThread();
        awaitRoom();
        if (closing) {
            throw new IllegalStateException("the workspace is closed");
        }
        if (ended != null) {
            return CompletableFuture.failedFuture(ended);
        }
        CompletableFuture<WorkspaceAnswer> answer = new CompletableFuture<>();
        unanswered.add(answer);
        batch.addCommands(command);
        batchBytes += command.getSerializedSize();
        if (batch.getCommandsCount() == unanswered.size()
                || batch.getCommandsCount() >= BATCH_COMMANDS
                || batchBytes >= BATCH_BYTES) {
            flush();
        }
        return answer;
    }

    /** For a command that closing makes needless. */
    synchronized CompletableFuture<?> sendUnlessClosed(WorkspaceCommand command) {
        return closing ? closed : send(command);
    }

    /** A command cannot be taken back, so a deadline or an interrupt ends the whole stream. */
    <T> T await(CompletableFuture<T> answer) {
        if (!answer.isDone()) {
            requireOwnThread();
            flush();
        }
        try {
            return answer.get(patience(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            throw interrupted();
        } catch (TimeoutException e) {
            throw late();
        } catch (ExecutionException e) {
            throw KilnException.rethrown(e);
        }
    }

    /** Lets the queued commands finish, and waits until the server has freed the buffers. */
    void close() {
        synchronized (this) {
            if (closing) {
                return;
            }
            requireOwnThread();
            flush();
            closing = true;
            if (ended != null) {
                return;
            }
            call.halfClose();
        }
        await(closed);
    }

    private void awaitRoom() {
        long start = System.nanoTime();
        while (ended == null && !closing && !unanswered.isEmpty() && !hasRoom()) {
            long left = patience() - (System.nanoTime() - start);
            if (left <= 0) {
                throw late();
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                throw interrupted();
            }
        }
    }

    private boolean hasRoom() {
        return unanswered.size() < MAX_UNANSWERED && (batchBytes > 0 || call.isReady());
    }

    private synchronized void flush() {
        if (batch.getCommandsCount() > 0 && ended == null) {
            OpenWorkspaceRequest request = batch.build();
            batch = OpenWorkspaceRequest.newBuilder();
            batchBytes = 0;
            call.sendMessage(request);
        }
    }

    private long patience() {
        Duration deadline = connection.deadline();
        return deadline == null ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(deadline);
    }

    /** Call it before taking a lock that a waiting thread may hold. */
    void requireOwnThread() {
        if (Thread.currentThread().equals(answering)) {
            throw new IllegalStateException(
                    "this thread delivers the workspace's answers, so it cannot wait for one; use a future's ...Async methods");
        }
    }

    private KilnException interrupted() {
        Thread.currentThread().interrupt();
        return abandon(Status.CANCELLED.withDescription("the thread was interrupted, which ends the workspace"));
    }

    private KilnException late() {
        return abandon(Status.DEADLINE_EXCEEDED.withDescription(
                "no answer within " + connection.deadline() + ", which ends the workspace"));
    }

    private synchronized KilnException abandon(Status why) {
        KilnException error = error(why, new Metadata());
        if (ended == null) {
            ended = error;
            call.cancel(why.getDescription(), null);
        }
        return error;
    }

    private KilnException error(Status status, Metadata trailers) {
        return KilnException.from(status.asRuntimeException(trailers), server);
    }

    @Override
    public void onMessage(OpenWorkspaceResponse response) {
        List<CompletableFuture<WorkspaceAnswer>> answered = new ArrayList<>();
        synchronized (this) {
            response.getAnswersList().forEach(answer -> answered.add(unanswered.remove()));
            if (batch.getCommandsCount() == unanswered.size()) {
                flush();
            }
            notifyAll();
        }
        answering = Thread.currentThread();
        for (int i = 0; i < answered.size(); i++) {
            WorkspaceAnswer answer = response.getAnswers(i);
            if (answer.hasError()) {
                answered.get(i).completeExceptionally(KilnException.forError(answer.getError()));
            } else {
                answered.get(i).complete(answer);
            }
        }
        answering = null;
    }

    @Override
    public synchronized void onReady() {
        notifyAll();
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        KilnException error;
        List<CompletableFuture<WorkspaceAnswer>> lost;
        synchronized (this) {
            if (ended == null) {
                ended = error(
                        status.isOk() ? Status.ABORTED.withDescription("the workspace has ended") : status, trailers);
            }
            error = ended;
            lost = List.copyOf(unanswered);
            unanswered.clear();
            notifyAll();
        }
        lost.forEach(answer -> answer.completeExceptionally(error));
        closed.complete(status);
    }
}
