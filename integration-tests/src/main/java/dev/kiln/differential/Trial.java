package dev.kiln.differential;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.DeviceModule;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** One way to put a program through Kiln. */
record Trial(String name, CompileOptions options, String ptxChip, boolean sanitizes) {
    private static final Path PTXAS = Path.of(System.getenv().getOrDefault("KILN_PTXAS", "ptxas"));

    /** A trial with a chip also has the PTX for that assembled. */
    static final List<Trial> ALL = List.of(
            new Trial("the device's own shapes", CompileOptions.getDefaultInstance(), "", false),
            new Trial(
                    "no_fast_paths",
                    CompileOptions.newBuilder().setNoFastPaths(true).build(),
                    "",
                    true),
            tuned("sm_75", false, false),
            tuned("sm_80", true, true),
            tuned("sm_90a", false, false));

    private static Trial tuned(String chip, boolean parallelize, boolean sanitizes) {
        return new Trial(
                chip + (parallelize ? " with parallelize" : ""),
                CompileOptions.newBuilder()
                        .setTuneForChip(chip)
                        .setParallelize(parallelize)
                        .build(),
                chip,
                sanitizes);
    }

    /** What is wrong, if anything: an error's reason or another kind of fault, a colon, and more. */
    Optional<String> fault(KilnClient kiln, String text, String expected) {
        Program program = Program.forText(text);
        try {
            Call call = Call.forProgram(program).withDevice("cpu").withOptions(options);
            String printed = kiln.run(sanitizes ? call.withSanitize() : call).stdout();
            if (!printed.equals(expected)) {
                return Optional.of("WRONG: printed " + printed.lines().toList());
            }
            if (!ptxChip.isEmpty()) {
                for (DeviceModule module :
                        kiln.compile(program, ptxChip, options).getModulesList()) {
                    Tools.pipe(module.getPtx(), PTXAS, "-O0", "--gpu-name=" + ptxChip, "-o", "/dev/null", "/dev/stdin");
                }
            }
            return Optional.empty();
        } catch (KilnException e) {
            return Optional.of(e.reason() + ": " + e.getMessage());
        } catch (Tools.Failed e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }
}
