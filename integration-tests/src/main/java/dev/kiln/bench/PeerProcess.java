package dev.kiln.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Runs a peer as a process, so that its crash, its hang or its hold on the GPU ends with its row. The process prints one
 * line: its seconds for a turn, or else why it has none.
 */
final class PeerProcess {
    private static final int PATIENCE_SECONDS = 60;

    private PeerProcess() {}

    /** A library's side of a row of the full-size table. Arguments: the row's name, the device, and a run's seconds. */
    static void main(String[] words) throws Exception {
        GpuTable.Row row = GpuTable.rows(1).stream()
                .filter(each -> each.name().equals(words[0]))
                .findFirst()
                .orElseThrow();
        try {
            var peer = (Peers.OfNvidia) row.peer();
            System.out.println(peer.measure(peer.library(), row.work().get(), words[1], Double.parseDouble(words[2])));
        } catch (Peer.Missing e) {
            System.out.println(e.getMessage());
        } catch (IllegalStateException | AssertionError e) {
            System.out.println("it failed: " + e.getMessage());
        }
    }

    static double ofLibrary(GpuTable.Row row, Trial trial) throws Peer.Missing, IOException, InterruptedException {
        return seconds(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-XX:MaxRAMPercentage=50",
                "-XX:+SuppressFatalErrorMessage",
                "-cp",
                System.getProperty("java.class.path"),
                PeerProcess.class.getName(),
                row.name(),
                trial.device(),
                "" + trial.seconds()));
    }

    static double seconds(List<String> command) throws Peer.Missing, IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                throw new Peer.Missing("it did not finish in " + PATIENCE_SECONDS + " s");
            }
            String answer = process.inputReader().readAllAsString().strip();
            try {
                return Double.parseDouble(answer);
            } catch (NumberFormatException _) {
                throw new Peer.Missing(answer.isEmpty() ? "it ended with status " + process.exitValue() : answer);
            }
        } finally {
            process.destroyForcibly();
        }
    }
}
