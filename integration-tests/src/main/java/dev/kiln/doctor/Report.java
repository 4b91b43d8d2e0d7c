package dev.kiln.doctor;

import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.testing.SharedClient;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.Device;
import dev.kiln.v1.DeviceModule;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints each outcome at once, and counts them. A file gets the same lines, and under each failure what is known of it. */
final class Report implements AutoCloseable {
    private static final Duration COMPILE_PATIENCE = Duration.ofSeconds(20);

    private final PrintWriter file;
    private final boolean hasFile;
    private int passed;
    private int failed;
    private int skipped;
    private int logRead;
    private boolean ended;

    Report(@Nullable Path path) throws IOException {
        hasFile = path != null;
        file = new PrintWriter(path == null ? Writer.nullWriter() : Files.newBufferedWriter(path), true);
    }

    synchronized void say(String line) {
        System.out.println(line);
        file.println(line);
    }

    void add(Outcome outcome) {
        synchronized (this) {
            if (ended) {
                return;
            }
            say(outcome.line());
            switch (outcome.verdict()) {
                case Outcome.Passed _ -> passed++;
                case Outcome.Skipped _ -> skipped++;
                case Outcome.Failed _ -> failed++;
            }
        }
        if (hasFile) {
            List<CompileRequest> programs = SharedClient.takePrograms();
            String log = TestServer.shared().log().substring(logRead);
            logRead += log.length();
            if (outcome.verdict() instanceof Outcome.Failed(Throwable error)) {
                var trace = new StringWriter();
                error.printStackTrace(new PrintWriter(trace));
                section("The error", trace.toString());
                section("The server's log, with the driver's", log);
                programs.forEach(program -> addProgram(program, outcome.device()));
                // Those compiles are not the next check's.
                var _ = SharedClient.takePrograms();
            }
        }
    }

    private void addProgram(CompileRequest request, String device) {
        Program program = Program.forProto(request.getProgram());
        section("A program that it sent", program.toString());
        try {
            String chip = chipOf(device, request);
            for (DeviceModule module : SharedClient.KILN
                    .withDeadline(COMPILE_PATIENCE)
                    .compile(program, chip, request.getOptions())
                    .getModulesList()) {
                section("The PTX of its module " + module.getName() + " for " + chip, module.getPtx());
            }
        } catch (KilnException e) {
            section("It has no PTX", String.valueOf(e.getMessage()));
        }
    }

    private static String chipOf(String device, CompileRequest request) {
        String tuned = request.getOptions().getTuneForChip();
        return SharedClient.KILN.capabilities().getDevicesList().stream()
                .filter(each -> each.getName().startsWith(device))
                .map(Device::getChip)
                .filter(chip -> !chip.isEmpty())
                .findFirst()
                .orElse(tuned.isEmpty() ? SuiteSettings.CPU_SHAPES : tuned);
    }

    /** Indented, so that no text in it can pass for an outcome. */
    private synchronized void section(String title, String text) {
        if (!ended && !text.isBlank()) {
            file.println("  ---- " + title + "\n" + text.strip().indent(4));
        }
    }

    /** Takes no more outcomes, and gives the totals. Says whether some check passed and none failed. */
    synchronized boolean end(String remark) {
        ended = true;
        say(remark);
        say("%d passed, %d failed, %d skipped".formatted(passed, failed, skipped));
        return failed == 0 && passed > 0;
    }

    @Override
    public synchronized void close() throws IOException {
        file.close();
        if (file.checkError()) {
            throw new IOException("the report could not be written whole");
        }
    }
}
