package dev.kiln.engine.service;

import com.google.common.io.MoreFiles;
import com.google.gson.JsonObject;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.kiln.engine.config.Settings;
import dev.kiln.internal.Failure;
import dev.kiln.v1.Program;
import dev.kiln.v1.RunRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.logging.Logger;
import java.util.stream.Stream;

/** Leaves the operator a directory for each crash: what happened, and a request that makes it happen again. */
public final class Reproducers {
    private static final Logger LOG = Logger.getLogger(Reproducers.class.getName());

    private static final String PREFIX = "crash-";
    private static final int MAX_KEPT = 20;

    /** A larger request loses its arguments, and is not kept if that is not enough. */
    private static final int MAX_REQUEST_BYTES = 16 << 20;

    private final Path directory;

    public Reproducers(Settings settings) {
        directory = settings.crashDirectory;
    }

    /** A full or read-only disk costs only the reproducer. */
    synchronized void write(Suspect suspect, Failure failure, String stage) {
        Instant now = Instant.now();
        try {
            Files.createDirectories(directory);
            // Only this user can enter it, since it holds a caller's program and data.
            Path crash = Files.createTempDirectory(directory, PREFIX + now.toEpochMilli() + "-");
            Message request = replay(suspect);
            boolean kept = request.getSerializedSize() <= MAX_REQUEST_BYTES;
            JsonObject report = new JsonObject();
            report.addProperty("format", 1);
            report.addProperty("time", now.toString());
            report.addProperty("caller", suspect.source().owner().name());
            report.addProperty("stage", stage.isEmpty() ? "unknown" : stage);
            report.addProperty("reason", failure.reason().name());
            report.addProperty("message", failure.getMessage());
            report.addProperty("replay", kept ? "POST request.json to " + suspect.route() : "too large to keep");
            Files.writeString(crash.resolve("report.json"), report + "\n");
            if (kept) {
                Files.writeString(
                        crash.resolve("request.json"), JsonFormat.printer().print(request) + "\n");
            }
            LOG.warning("A program crashed a child; %s has a reproducer".formatted(crash));
            dropOldest();
        } catch (IOException e) {
            LOG.warning(
                    "A program crashed a child, but kiln.crash-directory cannot take a reproducer: %s".formatted(e));
        }
    }

    private static Message replay(Suspect suspect) throws IOException {
        Message request =
                suspect.replay().apply(Program.parseFrom(suspect.source().bytes()));
        return request instanceof RunRequest run && run.getSerializedSize() > MAX_REQUEST_BYTES
                ? run.toBuilder().clearArguments().build()
                : request;
    }

    private void dropOldest() throws IOException {
        List<Path> newestFirst;
        try (Stream<Path> all = Files.list(directory)) {
            newestFirst = all.filter(path -> path.getFileName().toString().matches(PREFIX + "\\d+-\\d+"))
                    .sorted(Comparator.reverseOrder())
                    .toList();
        }
        for (Path old : newestFirst.subList(Math.min(MAX_KEPT, newestFirst.size()), newestFirst.size())) {
            MoreFiles.deleteRecursively(old);
        }
    }
}
