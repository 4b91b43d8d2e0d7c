package dev.kiln.app.pool;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.kiln.protocol.Connection;
import dev.kiln.protocol.v1.Hello;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** A warm child process, with the socket and the file that it shares with the front. */
record Child(Process process, Connection connection, FileChannel memory, Hello hello) implements Closeable {
    static final String CRASHED = "crashed";

    private static final Duration START_LIMIT = Duration.ofMinutes(2);
    private static final int SIGNALLED = 128;

    /** How a child ends after any fault, as well as after LLVM's abort: the JVM turns the one into the other. */
    private static final int SIGABRT = 6;

    /** Starts the process that {@code command} gives for a socket's path, and waits until it is warm. */
    static Child start(Function<Path, ProcessBuilder> command) throws IOException {
        // Only this user can enter the directory.
        Path directory = Files.createTempDirectory("kiln-");
        Path socket = directory.resolve("socket");
        try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            listener.bind(UnixDomainSocketAddress.of(socket));
            return greet(command.apply(socket).start(), listener);
        } finally {
            Files.deleteIfExists(socket);
            Files.deleteIfExists(directory);
        }
    }

    private static Child greet(Process process, ServerSocketChannel listener) throws IOException {
        // A child that hangs or dies before it calls must not leave this thread waiting.
        CompletableFuture<Process> givenUp =
                process.onExit().completeOnTimeout(process, START_LIMIT.toSeconds(), TimeUnit.SECONDS);
        var _ = givenUp.thenRun(() -> {
            process.destroyForcibly();
            closeQuietly(listener);
        });
        Connection connection = null;
        try {
            connection = new Connection(listener.accept());
            Hello hello = connection.receive(Hello.parser());
            Path memory = Path.of("/proc/" + process.pid() + "/fd/" + hello.getMemoryDescriptor());
            return new Child(process, connection, FileChannel.open(memory, READ, WRITE), hello);
        } catch (IOException e) {
            if (connection != null) {
                closeQuietly(connection);
            }
            throw new IOException(end(process) + " while it started; the server's log may say why", e);
        } finally {
            givenUp.cancel(false);
        }
    }

    /** Waits for a child whose socket has closed to be gone, and says how it ended. */
    String end() {
        return end(process);
    }

    private static String end(Process process) {
        process.destroyForcibly();
        int status = process.onExit().join().exitValue();
        int signal = status - SIGNALLED;
        if (signal == SIGABRT) {
            return CRASHED;
        }
        return signal > 0 ? "was ended by signal " + signal : "exited with status " + status;
    }

    /** The thread that listens to the child then sees its socket close. */
    void kill() {
        process.destroyForcibly();
    }

    @Override
    public void close() {
        process.destroyForcibly();
        closeQuietly(connection);
        closeQuietly(memory);
    }

    private static void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException _) {
            // Nothing in it is wanted any more, and Linux frees the descriptor regardless.
        }
    }
}
