package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileResponse;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** A program whose PTX and results show its number, so that an answer from the wrong cache entry cannot pass. */
record Numbered(int number) {
    private static final AtomicInteger LAST = new AtomicInteger(1_000_000);

    static Numbered next() {
        return new Numbered(LAST.incrementAndGet());
    }

    Program program() {
        return Program.forText("""
                func.func @main(%%x: memref<2xi32>) {
                  %%number = arith.constant %d : i32
                  affine.parallel (%%i) = (0) to (2) {
                    %%v = affine.load %%x[%%i] : memref<2xi32>
                    %%w = arith.addi %%v, %%number : i32
                    affine.store %%w, %%x[%%i] : memref<2xi32>
                  }
                  return
                }
                """.formatted(number));
    }

    CompileResponse compile(KilnClient kiln) {
        CompileResponse response = kiln.compile(program());
        assertThat(response.getModules(0).getPtx()).contains(" " + number + ";");
        return response;
    }

    void runById(String id, Function<Call, RunResult> runner) {
        RunResult result =
                runner.apply(Call.forArtifact(id).withDevice("cpu").withArguments(Tensor.of(new int[] {1, 2})));
        assertThat(result.argument(0).toIntArray()).containsExactly(number + 1, number + 2);
    }
}
