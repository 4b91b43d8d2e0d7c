package dev.kiln.examples;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.RunResult;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.DeviceModule;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Builds each sample with the SDK, compiles it, runs it on the server's default device, and checks the answer. */
public final class Demo {
    /** The others' PTX runs to many screens. */
    private static final String PRINTED = "saxpy";

    private Demo() {}

    /** Takes the HOST:PORT of a running server's gRPC port. Exits with 1 if an answer is wrong or a call fails. */
    public static void main(String[] args) {
        if (args.length != 1) {
            System.err.println("usage: Demo HOST:PORT");
            System.exit(2);
        }
        try (KilnClient kiln = KilnClient.forAddress(args[0])) {
            if (!run(kiln, Sample.all(), System.out)) {
                System.exit(1);
            }
        } catch (KilnException | IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }

    /** Reports on each sample, and tells whether all the answers were right. */
    public static boolean run(KilnClient kiln, List<Sample> samples, PrintStream out) {
        List<String> report = new ArrayList<>();
        int wrong = 0;
        for (Sample sample : samples) {
            CompileResponse compiled = kiln.compile(sample.program());
            String ptx =
                    compiled.getModulesList().stream().map(DeviceModule::getPtx).collect(Collectors.joining());
            if (sample.name().equals(PRINTED)) {
                out.println("The PTX of " + PRINTED + ":\n\n" + ptx);
            }
            RunResult run = kiln.run(Call.forArtifact(compiled.getArtifactId()).withArguments(sample.arguments()));
            double error = sample.error(run);
            boolean right = error <= sample.tolerance();
            wrong += right ? 0 : 1;
            report.add(String.format(
                    Locale.ROOT,
                    "%-5s %-16s %-33s %5d lines of PTX, ran on %s, largest error %.1e",
                    right ? "ok" : "WRONG",
                    sample.name(),
                    sample.ops(),
                    ptx.lines().count(),
                    run.device(),
                    error));
        }
        report.forEach(out::println);
        out.println(
                wrong == 0
                        ? "\nAll answers match plain Java."
                        : "\n" + wrong + " of the answers differ from plain Java.");
        return wrong == 0;
    }
}
