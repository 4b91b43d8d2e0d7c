package dev.kiln.testing;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The packaged server, as a process on free loopback ports, with an empty cache of its own. It ends with this JVM at the latest. */
public final class TestServer implements AutoCloseable {
    private static final Pattern READY = Pattern.compile("Kiln is ready: gRPC on ([^,]+), REST on ([^,]+),");

    public static final String SHARED_MEMORY = "KILN_SHARED_MEMORY_DIRECTORY";

    /** For {@link #SHARED_MEMORY}: a directory that goes when the server does, in memory where the machine has a place for that. */
    public static final String NEW_DIRECTORY = "new";

    private static @Nullable TestServer shared;
    private static boolean tried;

    private final Process process;
    private final MatchResult ready;
    private final Queue<String> log;

    private TestServer(Process process, MatchResult ready, Queue<String> log) {
        this.log = log;
        this.process = process;
        this.ready = ready;
    }

    /** One server for all of this JVM's tests. Do not close it. */
    public static TestServer shared() {
        return shared(Map.of());
    }

    /** The same, with these settings if this is the first call. */
    public static synchronized TestServer shared(Map<String, String> settings) {
        // A server that cannot start fails every test at once, not after a try for each.
        if (!tried) {
            tried = true;
            Map<String, String> all = new HashMap<>(settings);
            all.putIfAbsent(SHARED_MEMORY, NEW_DIRECTORY);
            shared = start(all);
        }
        return Objects.requireNonNull(shared, "the server did not start; the first test that failed says why");
    }

    /**
     * Starts a server with these settings, as environment variables, and waits until it is ready.
     *
     * @throws IllegalStateException with the server's log, if it ends first
     */
    public static TestServer start(Map<String, String> settings) {
        ProcessBuilder command =
                new ProcessBuilder(root().resolve("scripts/serve").toString()).redirectErrorStream(true);
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        command.environment().putAll(Map.of("KILN_HOST", "127.0.0.1", "KILN_HTTP_PORT", "0", "KILN_GRPC_PORT", "0"));
        command.environment()
                .put("KILN_CRASH_DIRECTORY", root().resolve("target/crashes").toString());
        try {
            Path cache = Files.createTempDirectory("kiln-test-cache-");
            command.environment().put("KILN_CACHE_DIRECTORY", cache.toString());
            // The shell's settings must not point a test's server at other hosts, open it to them, or shut the test
            // out.
            command.environment()
                    .keySet()
                    .removeIf(name -> name.matches("OTEL_.*|KILN_(SHARED_CACHE|OIDC|ALLOW|TLS|TOKENS|JSON)_.*"));
            command.environment().putAll(settings);
            List<Path> temporary = new ArrayList<>(List.of(cache));
            if (NEW_DIRECTORY.equals(settings.get(SHARED_MEMORY))) {
                Path memory = Path.of("/dev/shm");
                temporary.add(
                        Files.isWritable(memory)
                                ? Files.createTempDirectory(memory, "kiln-test-")
                                : Files.createTempDirectory("kiln-test-"));
                command.environment().put(SHARED_MEMORY, temporary.getLast().toString());
            }
            return start(command, () -> temporary.forEach(TestServer::delete));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The same for any command that starts a server, and that has its errors in its output. */
    public static TestServer start(ProcessBuilder command) {
        return start(command, () -> {});
    }

    private static TestServer start(ProcessBuilder command, Runnable cleanUp) {
        try {
            Process process = command.start();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                stop(process);
                cleanUp.run();
            }));
            BufferedReader output = process.inputReader();
            Queue<String> log = new ConcurrentLinkedQueue<>();
            MatchResult ready = awaitReady(output, log);
            Thread.ofPlatform()
                    .daemon()
                    .start(() -> output.lines().forEach(line -> {
                        log.add(line);
                        System.err.println(line);
                    }));
            return new TestServer(process, ready, log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The top of the source tree or of the bundle. */
    public static Path root() {
        return Path.of(Objects.requireNonNull(System.getProperty("kiln.root"), "the system property kiln.root"));
    }

    /** As {@code HOST:PORT}. */
    public String grpcAddress() {
        return ready.group(1);
    }

    /** As {@code HOST:PORT}. */
    public String httpAddress() {
        return ready.group(2);
    }

    /** What it has logged so far. */
    public String log() {
        return String.join("\n", log);
    }

    /** The front, whose children are the compilers and executors. */
    public ProcessHandle process() {
        return process.toHandle();
    }

    @Override
    public void close() {
        stop(process);
    }

    private static MatchResult awaitReady(BufferedReader output, Queue<String> log) throws IOException {
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            Matcher ready = READY.matcher(line);
            if (ready.find()) {
                log.forEach(System.err::println);
                log.add(line);
                return ready.toMatchResult();
            }
            log.add(line);
        }
        throw new IllegalStateException("the server did not start:\n" + String.join("\n", log));
    }

    private static void delete(Path directory) {
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void stop(Process process) {
        // Unlike Process.destroy, this leaves the log open for its last lines.
        process.toHandle().destroy();
        process.onExit().join();
    }
}
