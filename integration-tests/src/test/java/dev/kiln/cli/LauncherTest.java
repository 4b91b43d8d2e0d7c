package dev.kiln.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.manual.Shell;
import dev.kiln.sdk.Npy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command line through the launcher, with NumPy as the judge of its files. */
class LauncherTest {
    @TempDir
    Path directory;

    @Test
    void run_withNoServer_startsOneAndLeavesNothing() throws IOException {
        Shell.Ended ended = new Shell(directory).run("""
            python3 -c 'import numpy; numpy.save("x.npy", numpy.asfortranarray(numpy.arange(6.).reshape(2, 3).astype(">f8")))'
            ./kiln run examples/programs/parallel_exp.mlir x.npy zeros:2x3 --out out
            python3 -c 'import numpy; numpy.testing.assert_allclose(numpy.load("out/arg1.npy"), numpy.exp(numpy.load("x.npy")), 1e-6)'
            """, Map.of());

        assertThat(ended.code()).as(ended.output()).isZero();
        assertThat(ended.output()).startsWith("arg1: f32[2, 3] = 1 2.71828").hasLineCount(1);
        assertThat(ProcessHandle.allProcesses()
                        .map(process -> process.info().commandLine().orElse("")))
                .noneMatch(line -> line.contains(directory.toString()));
    }

    @Test
    void npy_ofEveryTypeOrderAndVersion_goesFromNumPyAndBack() throws IOException {
        var shell = new Shell(directory);
        Shell.Ended written = shell.run("""
            python3 - <<'END'
            import itertools, numpy
            random = numpy.random.default_rng(1)
            kinds = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()
            shapes = [(), (5,), (2, 0), (2, 3, 4)]
            for i, (kind, end, order, shape) in enumerate(itertools.product(kinds, "<>", "CF", shapes)):
                numbers = random.uniform(0, 99, shape) + (1j * random.normal(size=shape) if kind[0] == "c" else 0)
                with open(f"{i}.npy", "wb") as file:
                    numpy.lib.format.write_array(file, numpy.array(numbers, end + kind, order=order), (i % 3 + 1, 0))
            END
            """, Map.of());
        assertThat(written).isEqualTo(new Shell.Ended(0, ""));

        for (int i = 0; i < 224; i++) {
            Npy.write(Npy.read(directory.resolve(i + ".npy")), directory.resolve(i + ".again.npy"));
        }

        assertThat(shell.run("""
            python3 - <<'END'
            import numpy
            for i in range(224):
                old, new = numpy.load(f"{i}.npy"), numpy.load(f"{i}.again.npy")
                assert numpy.array_equal(old, new) and old.dtype.str[1:] == new.dtype.str[1:], i
            END
            """, Map.of())).isEqualTo(new Shell.Ended(0, ""));
    }

    @Test
    void completion_inBash_offersCommandsAndOptions() throws IOException {
        Shell.Ended ended = new Shell(directory).run("""
            source <(./kiln completion)
            set +e
            offer() { COMP_WORDS=(./kiln "$@") COMP_CWORD=$# COMP_LINE="./kiln $*"; _complete_kiln 2>/dev/null; echo "${COMPREPLY[@]}"; }
            offer se
            offer run --dev
            """, Map.of());

        assertThat(ended.output()).isEqualTo("serve\n--device\n");
    }
}
