package dev.kiln.engine.pool;

import dev.kiln.engine.config.Settings;
import dev.kiln.protocol.Confinement;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.TimeUnit;

/** Finds out whether it is confinement that keeps executors from the GPUs, by having an unconfined process look for them. */
final class HiddenGpus {
    private static final int PATIENCE_SECONDS = 30;

    private final ChildCommand command;
    private final Settings settings;

    HiddenGpus(ChildCommand command, Settings settings) {
        this.command = command;
        this.settings = settings;
    }

    /** An executor's capabilities, with the true cause in place of what it saw. It may block. */
    GetCapabilitiesResponse explain(GetCapabilitiesResponse seen) {
        boolean lacksGpu = seen.getGpuProblemsCount() > 0
                && seen.getDevicesList().stream()
                        .allMatch(device -> device.getChip().isEmpty());
        if (!lacksGpu || settings.confinement == Confinement.OFF || !unconfinedFindsOne()) {
            return seen;
        }
        // A problem's first sentence is its cause, and the rest a remedy that does not apply.
        String symptom = seen.getGpuProblems(0).split("\\. ", 2)[0];
        return seen.toBuilder()
                .clearGpuProblems()
                .addGpuProblems(
                        "confinement hides the GPU: an unconfined process finds it, but for a confined executor "
                                + symptom
                                + ". Start the server again, in case the driver had yet to make its device files."
                                + " If that does not help, add the files that it needs to kiln.worker-readable-paths or"
                                + " kiln.worker-writable-paths, or set KILN_CONFINEMENT=off")
                .build();
    }

    private boolean unconfinedFindsOne() {
        try {
            Process search = ChildLog.start(command.ofGpuSearch());
            boolean found = search.onExit()
                    .thenApply(ended -> ended.exitValue() == 0)
                    .completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .join();
            search.toHandle().destroyForcibly();
            return found;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
