package dev.kiln.server;

import dev.kiln.protocol.Role;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;

/** Looks at the processes of a server that a test has started. */
record Children(TestServer server) {
    List<ProcessHandle> all(Role role) {
        return server.process()
                .children()
                .filter(child -> child.info().commandLine().orElse("").contains(" " + role.name() + " "))
                .toList();
    }

    /** An executor has the shared file mapped only during a run, and while it has a workspace. */
    List<ProcessHandle> busyExecutors() {
        return all(Role.EXECUTOR).stream()
                .filter(executor -> read(executor, "maps").contains("kiln-tensors"))
                .toList();
    }

    ProcessHandle awaitBusyExecutor() throws Exception {
        await(() -> !busyExecutors().isEmpty());
        return busyExecutors().getFirst();
    }

    /** A file of /proc; empty once the process has ended. */
    static String read(ProcessHandle process, String file) {
        try {
            return Files.readString(proc(process, file));
        } catch (IOException _) {
            return "";
        }
    }

    /** A size in /proc's status, such as VmRSS; 0 once the process has ended. */
    static long mebibytes(ProcessHandle process, String field) {
        return read(process, "status")
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
                .sum();
    }

    static Path proc(ProcessHandle process, String file) {
        return Path.of("/proc/" + process.pid(), file);
    }

    /** The test's timeout bounds the wait. */
    static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(10);
        }
    }
}
