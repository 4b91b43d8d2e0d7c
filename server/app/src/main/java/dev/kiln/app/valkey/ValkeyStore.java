package dev.kiln.app.valkey;

import dev.kiln.engine.cache.Store;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Entries in Valkey or Redis. Once a command gets no answer the store is down, and no request waits for it again until
 * a ping in the background has been answered.
 */
final class ValkeyStore implements Store, AutoCloseable {
    private static final Logger LOG = Logger.getLogger(ValkeyStore.class);
    private static final String PREFIX = "kiln:";
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /** The first connection loads many classes, TLS's above all. No request waits for it. */
    private static final Duration PATIENCE_TO_CONNECT = Duration.ofSeconds(15);

    private static final Duration BETWEEN_PINGS = Duration.ofMillis(500);

    /** A larger one might not cross the network in time. */
    private static final long LARGEST_ENTRY = 32L << 20;

    /** The server answered, with an error such as that it is out of memory. */
    private static final class Refusal extends IOException {
        private static final long serialVersionUID = 1;

        Refusal(Throwable answer) {
            super(answer.getMessage()
                    + (String.valueOf(answer.getMessage()).matches("(MOVED|ASK) .*")
                            ? "; Kiln needs a server that is not in cluster mode"
                            : ""));
        }

        /** After a failover, the old primary keeps its connections as a replica. Only new ones reach whatever its name now stands for. */
        boolean isOfTheConnection() {
            return String.valueOf(getMessage()).matches("(READONLY|MASTERDOWN|NOAUTH|REDIRECT) .*");
        }
    }

    private final Supplier<Redis> clients;
    private final long lifetimeMillis;

    /** Null while it is down. A new client replaces one that failed, whose connections may hang for good. */
    private final AtomicReference<@Nullable Redis> client = new AtomicReference<>();

    private final CompletableFuture<Boolean> firstTry = new CompletableFuture<>();
    private volatile boolean closed;

    /** Does not wait: Quarkus may make it on the very event loop that the client needs. */
    ValkeyStore(Supplier<Redis> clients, Duration lifetime) {
        this.clients = clients;
        lifetimeMillis = lifetime.toMillis();
        inBackground(() -> {
            try {
                connect();
            } catch (IOException e) {
                recover(e);
            } finally {
                firstTry.complete(true);
            }
        });
    }

    /** Returns once it is known whether the server is up. */
    void awaitFirstTry() {
        firstTry.join();
    }

    @Override
    public boolean mayHave(String name) {
        return client.get() != null;
    }

    @Override
    public boolean takes(long bytes) {
        return bytes <= LARGEST_ENTRY && client.get() != null;
    }

    @Override
    public Optional<byte[]> read(String name) throws IOException {
        return send(about(Command.GET, name)).map(Response::toBytes);
    }

    @Override
    public boolean touch(String name) throws IOException {
        return send(about(Command.PEXPIRE, name).arg(lifetimeMillis))
                .filter(found -> found.toInteger() == 1)
                .isPresent();
    }

    @Override
    public void write(String name, byte[] entry) throws IOException {
        send(about(Command.SET, name).arg(entry).arg("PX").arg(lifetimeMillis));
    }

    @Override
    public void remove(String name) throws IOException {
        send(about(Command.DEL, name));
    }

    @Override
    public void close() {
        closed = true;
        Redis last = client.getAndSet(null);
        if (last != null) {
            last.close();
        }
    }

    private static Request about(Command command, String name) {
        return Request.cmd(command).arg(PREFIX + name);
    }

    private Optional<Response> send(Request request) throws IOException {
        Redis redis = client.get();
        if (redis == null) {
            throw new IOException("it is down");
        }
        try {
            return ask(redis, request, PATIENCE);
        } catch (IOException e) {
            if (!(e instanceof Refusal refusal && !refusal.isOfTheConnection()) && client.compareAndSet(redis, null)) {
                redis.close();
                recover(e);
            }
            throw e;
        }
    }

    private void connect() throws IOException {
        Redis redis = clients.get();
        try {
            ask(redis, Request.cmd(Command.PING), PATIENCE_TO_CONNECT);
        } catch (IOException e) {
            redis.close();
            throw e;
        }
        client.set(redis);
    }

    private void recover(IOException cause) {
        LOG.warnf("The shared cache is down, and Kiln goes on without it: %s", cause.getMessage());
        inBackground(() -> {
            while (!closed) {
                try {
                    Thread.sleep(BETWEEN_PINGS);
                    connect();
                    LOG.info("The shared cache is up");
                    return;
                } catch (IOException _) {
                    // The log says once that it is down.
                } catch (InterruptedException _) {
                    return;
                }
            }
        });
    }

    private static void inBackground(Runnable work) {
        Thread.ofPlatform().name("cache-ping").daemon().start(work);
    }

    private static Optional<Response> ask(Redis redis, Request request, Duration patience) throws IOException {
        try {
            return Optional.ofNullable(redis.send(request)
                    .toCompletionStage()
                    .toCompletableFuture()
                    .get(patience.toMillis(), TimeUnit.MILLISECONDS));
        } catch (ExecutionException e) {
            Throwable cause = e.getCause();
            throw cause instanceof Response ? new Refusal(cause) : new IOException(String.valueOf(cause), cause);
        } catch (TimeoutException e) {
            throw new IOException("it did not answer within " + patience.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Refusal(e);
        } catch (IllegalStateException closedMeanwhile) {
            throw new IOException(closedMeanwhile);
        }
    }
}
