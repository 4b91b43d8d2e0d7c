package dev.kiln.engine.pool;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.kiln.engine.config.LimitSettings;
import dev.kiln.engine.config.Settings;
import dev.kiln.internal.Failure;
import dev.kiln.protocol.Connection;
import dev.kiln.protocol.Journal;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Grant;
import dev.kiln.protocol.v1.Hello;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.Limits;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A warm child process, with the socket and the files that it shares with the front. */
public final class Child implements Closeable {
    private static final Duration START_LIMIT = Duration.ofMinutes(2);
    private static final long PAGE_BYTES = 4096;

    private final Process process;
    private final Connection connection;
    private final Hello hello;
    private final FileChannel memory;
    private final FileChannel journal;
    private final Optional<SharedDirectory> shared;
    private volatile boolean dismissed;
    private volatile @Nullable Failure verdict;

    private Child(Process process, Connection connection, Hello hello, Optional<SharedDirectory> shared)
            throws IOException {
        this.shared = shared;
        this.process = process;
        this.connection = connection;
        this.hello = hello;
        memory = open(hello.getMemoryDescriptor());
        try {
            journal = open(hello.getJournalDescriptor());
        } catch (IOException e) {
            closeQuietly(memory);
            throw e;
        }
    }

    private FileChannel open(int descriptor) throws IOException {
        return FileChannel.open(Path.of("/proc/" + pid() + "/fd/" + descriptor), READ, WRITE);
    }

    /** Starts a process, and waits until it is warm. */
    static Child start(ChildCommand command, Role role, Settings settings) throws IOException {
        Optional<SharedDirectory> shared = role == Role.EXECUTOR && settings.sharedMemoryDirectory.isPresent()
                ? Optional.of(new SharedDirectory(settings.sharedMemoryDirectory.get()))
                : Optional.empty();
        // Only this user can enter the directory.
        Path directory = Files.createTempDirectory("kiln-");
        Path socket = directory.resolve("socket");
        try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            listener.bind(UnixDomainSocketAddress.of(socket));
            return greet(
                    ChildLog.start(command.of(role, socket, shared)), listener, LimitSettings.of(settings), shared);
        } catch (IOException e) {
            shared.ifPresent(SharedDirectory::remove);
            throw e;
        } finally {
            Files.deleteIfExists(socket);
            Files.deleteIfExists(directory);
        }
    }

    private static Child greet(
            Process process, ServerSocketChannel listener, Limits limits, Optional<SharedDirectory> shared)
            throws IOException {
        // A child that hangs or dies before it calls must not leave this thread waiting.
        CompletableFuture<Process> givenUp =
                process.onExit().completeOnTimeout(process, START_LIMIT.toSeconds(), TimeUnit.SECONDS);
        var _ = givenUp.thenRun(() -> {
            process.toHandle().destroyForcibly();
            closeQuietly(listener);
        });
        Connection connection = null;
        try {
            connection = new Connection(listener.accept());
            connection.send(limits);
            return new Child(process, connection, connection.receive(Hello.parser()), shared);
        } catch (IOException e) {
            if (connection != null) {
                closeQuietly(connection);
            }
            throw new IOException(Death.describe(reap(process)) + " while it started; the server's log may say why", e);
        } finally {
            givenUp.cancel(false);
        }
    }

    /** The file that carries tensors. */
    public FileChannel memory() {
        return memory;
    }

    /** An executor has one if the operator lets workspaces share memory. */
    public Optional<SharedDirectory> shared() {
        return shared;
    }

    public void send(Request request) throws IOException {
        connection.send(request);
    }

    /** Ends the process. The thread that listens to it then sees its socket close. */
    public void kill() {
        dismissed = true;
        process.toHandle().destroyForcibly();
    }

    /** Ends the process for a reason that its tenant will get, unless it is being ended already. */
    public void kill(Failure reason) {
        if (!dismissed) {
            verdict = reason;
        }
        kill();
    }

    /** Whether the front is ending it, so that it gets no more work. */
    boolean dismissed() {
        return dismissed;
    }

    Reply receive() throws IOException {
        return connection.receive(Reply.parser());
    }

    void grant(Grant grant) throws IOException {
        grant.writeDelimitedTo(process.getOutputStream());
        process.getOutputStream().flush();
    }

    GetCapabilitiesResponse capabilities() {
        return hello.getCapabilities();
    }

    long pid() {
        return process.pid();
    }

    /** 0 once the process is gone. */
    long residentBytes() {
        try {
            String sizes = Files.readString(Path.of("/proc/" + pid() + "/statm"));
            return PAGE_BYTES * Long.parseLong(sizes.split(" ", 3)[1]);
        } catch (IOException _) {
            return 0;
        }
    }

    /** Waits for a child whose socket has closed to be gone. */
    Death end(Role role) {
        int status = reap(process);
        shared.ifPresent(SharedDirectory::remove);
        Journal.Entry last;
        try {
            last = Journal.read(journal);
        } catch (IOException _) {
            last = new Journal.Entry(Journal.Doing.KILN, -1, -1, "");
        }
        return new Death(role, status, last, verdict);
    }

    private static int reap(Process process) {
        // Process.destroyForcibly would close the pipe that holds its last words.
        process.toHandle().destroyForcibly();
        return process.onExit().join().exitValue();
    }

    @Override
    public void close() {
        process.toHandle().destroyForcibly();
        closeQuietly(connection);
        closeQuietly(memory);
        closeQuietly(journal);
        shared.ifPresent(SharedDirectory::remove);
    }

    private static void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException _) {
            // Nothing in it is wanted any more, and Linux frees the descriptor regardless.
        }
    }
}
