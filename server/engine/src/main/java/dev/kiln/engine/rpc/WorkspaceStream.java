package dev.kiln.engine.rpc;

import com.google.protobuf.ByteString;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Trace;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.workspace.Client;
import dev.kiln.engine.workspace.Workspaces;
import dev.kiln.internal.Failure;
import dev.kiln.protocol.Chunks;
import dev.kiln.v1.OpenWorkspaceRequest;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One OpenWorkspace call. It reads only a little ahead of the workspace, so HTTP/2 holds back a client that is faster. */
final class WorkspaceStream extends GatedListener<Inbox.Letter> implements Client {
    /** A chunk must never be refused, since that ends the stream; and there are few workspaces. */
    private static final long UNCOUNTED_BYTES = 4L * Chunks.MAX_BYTES;

    private final Heap heap;
    private final Workspaces workspaces;
    private final ServerCall<Inbox.Letter, ByteString> call;
    private final CompletableFuture<Boolean> left = new CompletableFuture<>();
    private final Inbox requests = new Inbox();
    private boolean reading;
    private boolean lastCame;
    private boolean answered;
    private boolean ended;

    private volatile @Nullable Caller caller;

    /** For a large message, from its arrival until it is parsed. No other is read meanwhile. */
    private Heap.@Nullable Share arrival;

    /** These belong to the workspace's thread. */
    private Heap.@Nullable Share share;

    private Inbox.@Nullable Letter lent;

    WorkspaceStream(Gate gate, Heap heap, Workspaces workspaces, ServerCall<Inbox.Letter, ByteString> call) {
        super(gate);
        this.heap = heap;
        this.workspaces = workspaces;
        this.call = call;
    }

    @Override
    void admitted(Caller caller) {
        this.caller = caller;
        readOn();
        Thread.ofVirtual().name("workspace").start(() -> {
            try {
                workspaces.serve(this, new Visit(caller, left, Trace.of(call), _ -> {}));
            } catch (RuntimeException | OutOfMemoryError e) {
                if (!left.isDone()) {
                    end(Call.asFailure(e));
                }
            } finally {
                release();
            }
        });
    }

    @Override
    void arriving(long bytes) {
        if (bytes > UNCOUNTED_BYTES) {
            synchronized (this) {
                if (arrival == null) {
                    arrival = heap.open(Objects.requireNonNull(caller));
                }
                arrival.arrive(bytes);
            }
        }
    }

    @Override
    synchronized void over() {
        if (arrival != null) {
            arrival.close();
            arrival = null;
        }
    }

    @Override
    void fail(Failure failure) {
        end(failure);
    }

    @Override
    public @Nullable OpenWorkspaceRequest take() {
        release();
        Inbox.Letter request;
        synchronized (this) {
            awaitUnlessEnded(() -> lastCame || !requests.isEmpty());
            if (requests.isEmpty()) {
                return null;
            }
            request = requests.remove();
            if (request.bytes() > UNCOUNTED_BYTES) {
                over();
            }
            readOn();
        }
        lent = request;
        try {
            return LoneUpload.read(request.content()).orElseGet(() -> parse(request));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private OpenWorkspaceRequest parse(Inbox.Letter request) {
        ByteString bytes = Wire.BYTES.parse(request.content());
        request.discard();
        if (bytes.size() > Rpc.SMALL_BYTES) {
            Footprint footprint = Footprint.ofProto(bytes, OpenWorkspaceRequest.getDescriptor());
            if (footprint.bytes() > UNCOUNTED_BYTES) {
                share = heap.open(Objects.requireNonNull(caller));
                share.parse(bytes.size(), () -> footprint);
            }
        }
        return Wire.parse(bytes, OpenWorkspaceRequest.newBuilder()).build();
    }

    /** Frees what the last request held. */
    private void release() {
        if (share != null) {
            share.close();
            share = null;
        }
        if (lent != null) {
            lent.discard();
            lent = null;
        }
    }

    @Override
    public synchronized void awaitRoom() {
        awaitUnlessEnded(call::isReady);
    }

    @Override
    public synchronized void send(ByteString response) {
        if (ended) {
            return;
        }
        if (!answered) {
            answered = true;
            call.sendHeaders(new Metadata());
        }
        call.sendMessage(response);
    }

    @Override
    public synchronized void end(@Nullable Failure failure) {
        if (ended) {
            return;
        }
        stop();
        if (failure == null) {
            call.close(Status.OK, new Metadata());
        } else {
            Wire.close(call, failure);
        }
    }

    private synchronized void stop() {
        ended = true;
        requests.discardAll();
        notifyAll();
    }

    private synchronized void readOn() {
        if (!reading && !ended && requests.hasRoom()) {
            reading = true;
            call.request(1);
        }
    }

    private void awaitUnlessEnded(BooleanSupplier condition) {
        try {
            while (!ended && !condition.getAsBoolean()) {
                wait();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts a workspace's threads", e);
        }
    }

    @Override
    public synchronized void onMessage(Inbox.Letter request) {
        if (ended) {
            request.discard();
        } else {
            requests.add(request);
            reading = false;
            readOn();
            notifyAll();
        }
    }

    @Override
    public synchronized void onHalfClose() {
        lastCame = true;
        notifyAll();
    }

    @Override
    public synchronized void onReady() {
        notifyAll();
    }

    @Override
    void cancelled() {
        left.complete(true);
        stop();
    }
}
