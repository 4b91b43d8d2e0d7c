package dev.kiln.bench;

import static dev.kiln.sdk.Type.f32;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.v1.KilnServiceGrpc.KilnServiceBlockingStub;
import dev.kiln.v1.Program;
import dev.kiln.v1.VerifyRequest;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** How the cost of building a program with the SDK, and of verifying it, grows with its number of ops. */
final class ProgramSize {
    private static final int SMALL = 10_000;
    private static final int LARGE = 100_000;
    private static final int REPEATS = 5;

    private record Cost(double buildMs, double allocatedMib, double verifyMs, double serverMib) {}

    private final ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    private final KilnServiceBlockingStub kiln;
    private final ProcessHandle front;

    ProgramSize(KilnServiceBlockingStub kiln, ProcessHandle front) {
        this.kiln = kiln;
        this.front = front;
    }

    void report() throws Exception {
        // Warms the code, at a size that leaves the server's memory much as it was.
        for (int i = 0; i < 40; i++) {
            kiln.verify(request(200));
        }
        double idle = serverPeakMib();
        Cost small = measure(SMALL, idle);
        Cost large = measure(LARGE, idle);

        System.out.printf("%n%-36s %9d %9d %7s%n", "One function, by its number of ops", SMALL, LARGE, "ratio");
        row("SDK: build, ms", small.buildMs(), large.buildMs());
        row("SDK: allocated, MiB", small.allocatedMib(), large.allocatedMib());
        row("Verify through gRPC, ms", small.verifyMs(), large.verifyMs());
        row("Server: rise of peak memory, MiB", small.serverMib(), large.serverMib());
    }

    private Cost measure(int ops, double idle) throws Exception {
        long before = threads.getCurrentThreadAllocatedBytes();
        VerifyRequest request = request(ops);
        double allocated = (threads.getCurrentThreadAllocatedBytes() - before) / (double) (1 << 20);
        Samples build = new Samples();
        Samples verify = new Samples();
        for (int i = 0; i < REPEATS; i++) {
            build.add(
                    () -> request(ops),
                    built -> assertThat(body(built.getProgram())).isEqualTo(ops));
            verify.add(
                    () -> kiln.verify(request),
                    response -> assertThat(response.getDiagnosticsList()).isEmpty());
        }
        return new Cost(1e3 * build.median(), allocated, 1e3 * verify.median(), serverPeakMib() - idle);
    }

    /** A chain in which each op uses the one before it. */
    static VerifyRequest request(int ops) {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(f32), f -> {
            Value x = f.addArgument(f32);
            Value last = x;
            for (int i = 1; i < ops; i++) {
                last = i % 2 == 0 ? f.add(Arith.addf(last, x)) : f.add(Arith.mulf(last, x));
            }
            f.returns(last);
        });
        return VerifyRequest.newBuilder().setProgram(module.build().toProto()).build();
    }

    static int body(Program program) {
        return program.getModule().getOperations(0).getRegions(0).getBlocks(0).getOperationsCount();
    }

    /** The peak resident sizes of the front and its children, added up. */
    private double serverPeakMib() throws IOException {
        long kib = peakKib(front);
        for (ProcessHandle child : front.children().toList()) {
            kib += peakKib(child);
        }
        return kib / 1024.0;
    }

    static long peakKib(ProcessHandle process) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    private static void row(String name, double small, double large) {
        System.out.printf("%-36s %9.1f %9.1f %7.1f%n", name, small, large, large / small);
    }
}
