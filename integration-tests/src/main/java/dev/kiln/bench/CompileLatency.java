package dev.kiln.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.KilnServiceGrpc.KilnServiceBlockingStub;
import dev.kiln.v1.Program;
import dev.kiln.v1.Target;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The time from a saxpy kernel that nobody has seen to its PTX: by Kiln, by an mlir-opt process and by NVRTC. */
final class CompileLatency {
    private static final String CHIP = "sm_90";
    private static final int WARM_UP_ROUNDS = 5;
    private static final int ROUNDS = 10;

    private interface Compiler {
        String toPtx(String source) throws Exception;
    }

    /** Each round takes some of every kind, so that all meet the same noise. */
    private record Results(Samples fresh, Samples cached, Samples empty, Samples mlirOpt, Samples nvrtc) {
        Results() {
            this(new Samples(), new Samples(), new Samples(), new Samples(), new Samples());
        }
    }

    private final KilnServiceBlockingStub kiln;
    private final String mlir = Sources.read("saxpy.mlir");
    private final String cuda = Sources.read("saxpy.cu");
    private final @Nullable String mlirOpt = System.getenv("KILN_MLIR_OPT");
    private final @Nullable Nvrtc nvrtc;
    private int kernels = 2;

    CompileLatency(KilnServiceBlockingStub kiln) throws IOException {
        this.kiln = kiln;
        String library = System.getenv("KILN_NVRTC");
        nvrtc = library == null ? null : new Nvrtc(Path.of(library));
    }

    void report() throws Exception {
        Samples first = new Samples();
        compile(first, 1, mlir, source -> viaKiln(source, false));
        Results warmUp = rounds(WARM_UP_ROUNDS);
        Results results = rounds(ROUNDS);

        System.out.printf("%-36s %9s %9s %7s%n", "Saxpy to PTX for " + CHIP, "median ms", "p90 ms", "samples");
        row("Kiln, a new kernel through gRPC", results.fresh());
        row("  the first, from a cold client", first);
        row("  the next, while its JVMs warm up", warmUp.fresh());
        row("Kiln, a cached kernel", results.cached());
        row("Kiln, GetCapabilities", results.empty());
        if (mlirOpt != null) {
            row("An mlir-opt process", results.mlirOpt());
        }
        if (nvrtc != null) {
            row("NVRTC " + nvrtc.version() + " --minimal, in process", results.nvrtc());
        }

        double fresh = results.fresh().median();
        if (mlirOpt == null) {
            System.out.println("  mlir-opt: skipped, since KILN_MLIR_OPT does not name one");
        } else {
            double share = fresh / results.mlirOpt().median();
            System.out.printf(
                    "  Kiln takes %.3f of mlir-opt's time; the target of 0.1 is %s%n",
                    share, share <= 0.1 ? "met" : "MISSED");
        }
        if (nvrtc == null) {
            System.out.println("  NVRTC: skipped, since KILN_NVRTC does not name a libnvrtc.so");
        } else {
            System.out.printf(
                    "  Kiln takes %.3f of NVRTC's time%n",
                    fresh / results.nvrtc().median());
        }
    }

    private Results rounds(int count) throws Exception {
        Results results = new Results();
        for (int round = 0; round < count; round++) {
            compile(results.fresh(), 100, mlir, source -> viaKiln(source, false));
            String last = variant(mlir);
            for (int i = 0; i < 200; i++) {
                results.cached().add(() -> viaKiln(last, true), this::checkPtx);
                results.empty()
                        .add(
                                () -> kiln.getCapabilities(GetCapabilitiesRequest.getDefaultInstance()),
                                response -> assertThat(response.getChipsList()).contains(CHIP));
            }
            if (mlirOpt != null) {
                compile(results.mlirOpt(), 3, mlir, this::viaMlirOpt);
            }
            if (nvrtc != null) {
                compile(
                        results.nvrtc(),
                        10,
                        cuda,
                        source -> nvrtc.compile(source, "--minimal", "-arch=" + CHIP.replace("sm", "compute")));
            }
        }
        return results;
    }

    private void compile(Samples samples, int count, String template, Compiler compiler) throws Exception {
        for (int i = 0; i < count; i++) {
            kernels++;
            String source = variant(template);
            samples.add(() -> compiler.toPtx(source), this::checkPtx);
        }
    }

    private String variant(String template) {
        return template.replace("12345.0", kernels + ".0");
    }

    /** The PTX must hold this kernel's own constant. */
    private void checkPtx(String ptx) {
        assertThat(ptx).contains(".entry saxpy", "0f%08X".formatted(Float.floatToIntBits((float) kernels)));
    }

    private String viaKiln(String source, boolean cached) {
        var response = kiln.compile(CompileRequest.newBuilder()
                .setProgram(Program.newBuilder().setMlirText(source))
                .setTarget(Target.newBuilder().setChip(CHIP))
                .build());
        if (response.getCacheHit() != cached) {
            throw new AssertionError("cache_hit should be " + cached);
        }
        return response.getModules(0).getPtx();
    }

    /** Gives the lowered module, which holds the PTX. */
    private String viaMlirOpt(String source) throws IOException {
        Process process = new ProcessBuilder(
                        mlirOpt,
                        "--gpu-lower-to-nvvm-pipeline=cubin-chip=" + CHIP + " cubin-features=+ptx78 cubin-format=isa")
                .redirectErrorStream(true)
                .start();
        try (Writer in = process.outputWriter(UTF_8)) {
            in.write(source);
        }
        return process.inputReader(UTF_8).readAllAsString();
    }

    private static void row(String name, Samples samples) {
        System.out.printf(
                "%-36s %9.2f %9.2f %7d%n", name, 1e3 * samples.median(), 1e3 * samples.percentile(90), samples.count());
    }
}
