package dev.kiln.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** The memory of the front and its children: when idle, and as different compiles go by. */
final class ServerMemory {
    private static final int COMPILES = 20_000;
    private static final int STEP = 2_500;

    private ServerMemory() {}

    static void report() throws Exception {
        System.out.printf("%n%-36s %9s %9s%n", "The server's memory, MiB", "resident", "own share");
        // A small cache is soon full, and what grows after that is a leak.
        try (Connected server = Connected.start(Map.of("KILN_CACHE_SIZE", "8M"))) {
            double idle = row("Idle", server);
            double half = 0;
            double end = 0;
            NewKernels.Compiler kiln = NewKernels.viaKiln(server.kiln());
            for (int done = STEP; done <= COMPILES; done += STEP) {
                NewKernels.time(new Samples(), STEP - 100, Sources.read("saxpy.mlir"), kiln);
                for (String name : CompileLatency.VARIED) {
                    NewKernels.time(new Samples(), 10, Sources.read("kernels/" + name + ".mlir"), kiln);
                }
                end = row("After " + done + " compiles", server);
                half = done == COMPILES / 2 ? end : half;
            }
            Targets.atMost("Idle, resident GiB", idle / 1024, 1);
            Targets.atMost("At the end, over what it was halfway", end / half, 1.05);
        }
    }

    /** Resident sizes count a page once for each process that maps it, and shares divide it among them. */
    private static double row(String name, Connected server) throws IOException {
        double resident = mib(server, "Rss:");
        System.out.printf("%-36s %9.0f %9.0f%n", name, resident, mib(server, "Pss:"));
        return resident;
    }

    private static double mib(Connected server, String field) throws IOException {
        ProcessHandle front = server.server().process();
        double total = 0;
        for (ProcessHandle process :
                Stream.concat(Stream.of(front), front.descendants()).toList()) {
            total += mib(process, field);
        }
        return total;
    }

    /** One line of the process's smaps_rollup. */
    static double mib(ProcessHandle process, String field) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process.pid() + "/smaps_rollup")).stream()
                .filter(line -> line.startsWith(field))
                .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
                .sum();
    }
}
