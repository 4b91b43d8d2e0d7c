package dev.kiln.cli;

import dev.kiln.v1.CompileOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how a program becomes kernels. They add to those of a file that holds a whole request. */
final class Lowering {
    @Option(names = "--pipeline", paramLabel = "PASSES", description = "MLIR passes to run first: canonicalize,cse")
    @Nullable
    String pipeline;

    @Option(
            names = "--parallelize",
            description = "Also make kernels of sequential loops whose iterations are independent.")
    boolean parallelize;

    @Option(names = "--tf32", description = "Let f32 products use tensor cores, with their factors cut to TF32.")
    boolean tf32;

    @Option(names = "--autotune", description = "On a GPU, time each kernel's variants once, and keep the fastest.")
    boolean autotune;

    @Option(
            names = "--tune-for-chip",
            paramLabel = "CHIP",
            description =
                    "Generate the kernels that this chip would get, such as sm_90a, on any device that can run them.")
    @Nullable
    String tuneForChip;

    CompileOptions addTo(CompileOptions given) {
        return given.toBuilder()
                .setPipeline(pipeline == null ? given.getPipeline() : pipeline)
                .setParallelize(parallelize || given.getParallelize())
                .setTf32(tf32 || given.getTf32())
                .setAutotune(autotune || given.getAutotune())
                .setTuneForChip(tuneForChip == null ? given.getTuneForChip() : tuneForChip)
                .build();
    }
}
