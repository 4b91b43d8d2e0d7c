package dev.kiln.worker;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Confinement;
import dev.kiln.protocol.Connection;
import dev.kiln.protocol.Garbage;
import dev.kiln.protocol.Journal;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Hello;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.v1.GetCapabilitiesResponse;
import dev.kiln.v1.Limits;
import java.io.EOFException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A child's entry point. Its standard error is the server's. */
final class Main {
    /** Passes recurse, and host code keeps its arrays on this stack. */
    static final long STACK_BYTES = 256L << 20;

    private Main() {}

    static void main(String[] args) throws IOException {
        Role role = Role.valueOf(args[0]);
        Front front = new Front(connect(Path.of(args[1])));
        Libc.disableCoreDumps();
        Libc.ignoreInterrupts();
        Garbage.watch();
        Confinement confinement = Confinement.valueOf(args[3]);
        List<String> gaps = confine(confinement);
        if (confinement == Confinement.REQUIRED && !gaps.isEmpty()) {
            System.err.println("kiln.confinement is required, but " + String.join("; and ", gaps));
            Runtime.getRuntime().halt(1);
        }
        Thread.ofPlatform().name(role.toString()).stackSize(STACK_BYTES).start(() -> {
            try {
                serve(role, Path.of(args[2]), front, gaps);
            } catch (EOFException frontEnded) {
                // As ordinary an end as the one below.
            } catch (IOException | RuntimeException | Error e) {
                report(e);
            } finally {
                end(1);
            }
        });
        front.listen();
        end(0);
    }

    private static void end(int status) {
        SharedFiles.removeAll();
        Runtime.getRuntime().halt(status);
    }

    /** The child removes the socket's name, since a front that is killed cannot. */
    static Connection connect(Path socket) throws IOException {
        try {
            return new Connection(SocketChannel.open(UnixDomainSocketAddress.of(socket)));
        } finally {
            Files.deleteIfExists(socket);
            Files.deleteIfExists(Objects.requireNonNull(socket.getParent()));
        }
    }

    /** Adds seccomp to what {@link Confine} did, and says what is still not enforced. */
    private static List<String> confine(Confinement confinement) throws IOException {
        if (confinement == Confinement.OFF) {
            return List.of("kiln.confinement is off, so programs can do all that the server's user can");
        }
        List<String> gaps = new ArrayList<>();
        if (System.getenv(Confine.LANDLOCKED) == null) {
            gaps.add("the kernel does not offer Landlock, so programs can use the files of the server's user,"
                    + " and through /proc its processes' memory");
        }
        if (!Seccomp.enforce()) {
            gaps.add("the kernel does not offer seccomp, so programs can use the network, start programs and"
                    + " signal processes");
        }
        return gaps;
    }

    static void serve(Role role, Path libdevice, Front front, List<String> gaps) throws IOException {
        Limits limits = front.receive(Limits.parser());
        int memory = Libc.createMemoryFile("kiln-tensors");
        int journalFile = Libc.createMemoryFile("kiln-journal");
        Journal journal = new Journal(open(journalFile));
        Worker worker = switch (role) {
            case COMPILER -> new CompileWorker(libdevice, limits, journal);
            case EXECUTOR -> new RunWorker(front, limits, open(memory), journal);
        };
        GetCapabilitiesResponse.Builder capabilities = worker.capabilities().toBuilder();
        if (role == Role.EXECUTOR) {
            capabilities.setConfined(gaps.isEmpty()).addAllConfinementGaps(gaps);
        }
        front.send(Hello.newBuilder()
                .setCapabilities(capabilities)
                .setMemoryDescriptor(memory)
                .setJournalDescriptor(journalFile)
                .build());
        Reply reply;
        do {
            worker.prepare();
            Request request = front.receive(Request.parser());
            journal.begin(0);
            reply = answer(role, worker, request);
            front.send(reply);
        } while (!reply.getLast());
    }

    private static FileChannel open(int descriptor) throws IOException {
        return FileChannel.open(
                Path.of("/proc/self/fd/" + descriptor), StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    private static Reply answer(Role role, Worker worker, Request request) {
        try {
            return worker.handle(request).setLast(worker.spoiled()).build();
        } catch (Failure failure) {
            return failed(failure, worker.spoiled());
        } catch (OutOfMemoryError e) {
            return failed(
                    new Failure(
                            Reason.OUT_OF_MEMORY,
                            "the request needs more memory than kiln.max-%s-memory allows: %s"
                                    .formatted(role == Role.COMPILER ? "compile" : "host", e.getMessage())),
                    true);
        } catch (IOException | RuntimeException | Error e) {
            report(e);
            return failed(new Failure(Reason.INTERNAL_ERROR, "a bug in Kiln; the server's log has more: " + e), true);
        }
    }

    private static Reply failed(Failure failure, boolean last) {
        return Reply.newBuilder()
                .setFailed(failure.toCommandError())
                .setLast(last)
                .build();
    }

    static void report(Throwable problem) {
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, problem);
    }
}
