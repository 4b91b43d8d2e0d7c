package dev.kiln.engine.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.engine.config.Settings;
import dev.kiln.engine.config.SettingsReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The JVM's ahead-of-time cache of one program's classes, which lies beside the worker's jar. A worker starts without one, only later.
 * Its name stands for the JVM and the jars that it was made of, so a stale one is never used.
 */
public final class ClassArchive {
    private static final Logger LOG = Logger.getLogger(ClassArchive.class.getName());

    /** Runs the command after $0, which writes $0.partial, unless another does so. A JVM that may end first cannot do the renaming. */
    private static final String SCRIPT = """
            exec 9>"$0.lock" && flock --nonblock 9 && [ ! -f "$0" ] || exit 0
            trap 'rm -f "$0".*' EXIT
            nice "$@" && mv "$0.partial" "$0"
            """;

    /** Confinement has an archive of its own, since a JVM loads all classes of one as it starts. */
    private static final List<String> REHEARSALS = List.of("Rehearsal", "Confine");

    private final Settings settings;
    private final String build;

    public ClassArchive(Settings settings) {
        this.settings = settings;
        File[] libraries = settings.workerJar.resolveSibling("lib").toFile().listFiles();
        String madeOf = Stream.concat(
                        Stream.of(settings.workerJar.toFile()),
                        libraries == null ? Stream.of() : Stream.of(libraries).sorted())
                .map(jar -> jar + " " + jar.length() + " " + jar.lastModified())
                .collect(Collectors.joining("\n", System.getProperty("java.home") + Runtime.version(), ""));
        build = UUID.nameUUIDFromBytes(madeOf.getBytes(UTF_8)).toString();
    }

    /** Makes the archives for the workers that the environment names, and removes those of other builds. */
    public static void main(String[] none) throws IOException, InterruptedException {
        var archive = new ClassArchive(new Settings(
                new SettingsReader(name -> Optional.ofNullable(System.getenv(SettingsReader.variable(name))))));
        try (DirectoryStream<Path> all =
                Files.newDirectoryStream(archive.settings.workerJar.resolveSibling("."), "*.aot")) {
            for (Path other : all) {
                if (!other.toString().contains(archive.build)) {
                    Files.delete(other);
                }
            }
        }
        for (String rehearsal : REHEARSALS) {
            if (archive.command(rehearsal).inheritIO().start().waitFor() != 0) {
                throw new IOException("cannot make " + archive.file(rehearsal));
            }
        }
    }

    /** Does not wait. It takes some seconds at a low priority, and goes on if this JVM ends. */
    public void makeInBackground() {
        try {
            for (String rehearsal : REHEARSALS) {
                if (existing(rehearsal).isEmpty()) {
                    command(rehearsal)
                            .redirectErrorStream(true)
                            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                            .start();
                }
            }
        } catch (IOException e) {
            LOG.warning("Workers will start slowly, since their class archive cannot be made: " + e);
        }
    }

    Optional<Path> forWorkers() {
        return existing(REHEARSALS.getFirst());
    }

    Optional<Path> forConfinement() {
        return existing(REHEARSALS.getLast());
    }

    private Optional<Path> existing(String rehearsal) {
        return Optional.of(file(rehearsal)).filter(Files::exists);
    }

    private Path file(String rehearsal) {
        return settings.workerJar.resolveSibling(rehearsal + "-" + build + ".aot");
    }

    private ProcessBuilder command(String rehearsal) {
        List<String> words =
                new ArrayList<>(List.of("/bin/sh", "-c", SCRIPT, file(rehearsal).toString()));
        words.addAll(ChildCommand.java(
                settings,
                List.of("-XX:AOTCacheOutput=" + file(rehearsal) + ".partial"),
                rehearsal,
                settings.libdevice.toString()));
        var command = new ProcessBuilder(words);
        command.environment().put("KILN_MLIR_LIBRARY", settings.mlirLibrary.toString());
        // The rehearsal runs on the CPU device, and has no need to wake a GPU.
        command.environment().put("CUDA_VISIBLE_DEVICES", "");
        return command;
    }
}
