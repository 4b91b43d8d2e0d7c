package dev.kiln.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.v1.DeviceModule;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** The outside programs that some checks need, and that a bundle's node may lack. */
final class Tools {
    static final Optional<Path> PTXAS = Optional.ofNullable(System.getenv("KILN_PTXAS"))
            .or(() -> onPath("ptxas").map(Path::toString))
            .filter(name -> !name.isEmpty())
            .map(Path::of);

    static final Optional<Path> MLIR_OPT = Optional.of(
                    Path.of(System.getenv().getOrDefault("KILN_LLVM_HOME", "/usr/lib/llvm-22"), "bin", "mlir-opt"))
            .filter(Files::isExecutable);

    static final List<String> CHIPS = List.of("sm_80", "sm_90a");

    private static final Set<Program> ASSEMBLED = ConcurrentHashMap.newKeySet();

    private Tools() {}

    /** Has NVIDIA's assembler take the program's PTX for two chips, once for each program. */
    static void assemble(Program program) {
        assemble(program, CHIPS);
    }

    static void assemble(Program program, List<String> chips) {
        if (PTXAS.isEmpty() || !SuiteSettings.assembles() || !ASSEMBLED.add(program)) {
            return;
        }
        chips.parallelStream().forEach(chip -> {
            for (DeviceModule module : Kiln.CLIENT.compile(program, chip).getModulesList()) {
                convert(PTXAS.orElseThrow(), "--gpu-name=" + chip, module.getPtx());
            }
        });
    }

    /** What a tool that takes {@code OPTION INPUT -o OUTPUT} makes of this text. */
    static byte[] convert(Path tool, String option, String text) {
        return run(tool, List.of(option), text).file;
    }

    /** A spill, or a wgmma that ptxas serializes, would leave a kernel right, and several times slower. */
    static void assertFast(String ptx, String chip) {
        assertThat(ptx).doesNotContain(".local");
        String report = report(ptx, chip);
        assertThat(report).contains("0 bytes spill stores");
        assertThat(report.split("Compiling entry", -1))
                .noneMatch(Pattern.compile("[1-9]\\d* bytes (spill|stack)|Performance Loss|serialized|ignored")
                        .asPredicate());
    }

    /** What {@code ptxas -v} says of some PTX. */
    static String report(String ptx, String chip) {
        return run(PTXAS.orElseThrow(), List.of("--gpu-name=" + chip, "-v"), ptx).log;
    }

    @SuppressWarnings("ArrayRecordComponent") // It is only taken apart.
    private record Output(byte[] file, String log) {}

    private static Output run(Path tool, List<String> options, String text) {
        try {
            Path input = Files.writeString(Files.createTempFile("kiln", ".in"), text);
            Path output = Files.createTempFile("kiln", ".out");
            try {
                List<String> command = new ArrayList<>(List.of("" + tool, "" + input, "-o", "" + output));
                command.addAll(options);
                Process process =
                        new ProcessBuilder(command).redirectErrorStream(true).start();
                String log = new String(process.getInputStream().readAllBytes(), UTF_8);
                assertThat(process.onExit().join().exitValue())
                        .as("%s %s: %s", tool, options, log)
                        .isZero();
                return new Output(Files.readAllBytes(output), log);
            } finally {
                Files.delete(input);
                Files.deleteIfExists(output);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Optional<Path> onPath(String name) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst();
    }
}
