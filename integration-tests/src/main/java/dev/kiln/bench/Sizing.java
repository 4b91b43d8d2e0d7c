package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.v1.CompileRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a pod needs: each process's memory, and each kind of call's processor time. */
final class Sizing {
    private static final int CACHED = 5000;
    private static final int SMALL = 500;
    private static final int ROUNDS_OF_VARIED = 10;

    private interface Calls {
        /** Gives how many it made. */
        int make() throws Exception;
    }

    private Sizing() {}

    static void report() throws Exception {
        try (Connected server =
                Connected.start(Map.of("KILN_COMPILERS", "1", "KILN_EXECUTORS", "1", "KILN_SPARES", "0"))) {
            ProcessHandle front = server.server().process();
            List<ProcessHandle> all =
                    Stream.concat(Stream.of(front), front.children()).toList();
            memory("Idle", all);

            NewKernels.Compiler kiln = NewKernels.viaKiln(server.kiln());
            String saxpy = Sources.read("saxpy.mlir");
            CompileRequest known = NewKernels.next(saxpy).request();
            server.kiln().compile(known);
            System.out.printf("%nThe server's processor time, ms a call%n");
            time("A cached compile", all, () -> {
                for (int i = 0; i < CACHED; i++) {
                    assertThat(server.kiln().compile(known).getCacheHit()).isTrue();
                }
                return CACHED;
            });
            time("A new saxpy", all, () -> {
                NewKernels.time(new Samples(), SMALL, saxpy, kiln);
                return SMALL;
            });
            time("A new one of the varied kernels", all, () -> {
                for (String name : CompileLatency.VARIED) {
                    NewKernels.time(new Samples(), ROUNDS_OF_VARIED, Sources.read("kernels/" + name + ".mlir"), kiln);
                }
                return ROUNDS_OF_VARIED * CompileLatency.VARIED.size();
            });
            memory("After those", all);
        }
    }

    private static void memory(String when, List<ProcessHandle> processes) throws IOException {
        System.out.printf("%n%-36s %9s %9s%n", when + ", MiB", "resident", "anonymous");
        for (ProcessHandle process : processes) {
            String command = process.info().commandLine().orElseThrow();
            String role =
                    command.contains(" COMPILER ") ? "Compiler" : command.contains(" EXECUTOR ") ? "Executor" : "Front";
            System.out.printf(
                    "%-36s %9.0f %9.0f%n",
                    role, ServerMemory.mib(process, "Rss:"), ServerMemory.mib(process, "Anonymous:"));
        }
    }

    /** The first round warms up. */
    private static void time(String name, List<ProcessHandle> processes, Calls calls) throws Exception {
        calls.make();
        Duration before = used(processes);
        int count = calls.make();
        System.out.printf("%-36s %9.2f%n", name, used(processes).minus(before).toNanos() / 1e6 / count);
    }

    private static Duration used(List<ProcessHandle> processes) {
        return processes.stream()
                .map(process -> process.info().totalCpuDuration().orElseThrow())
                .reduce(Duration.ZERO, Duration::plus);
    }
}
