package dev.kiln.cli;

import dev.kiln.sdk.KilnClient;
import io.grpc.Status.Code;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server on loopback for one command, from the script that the launcher names. */
final class OwnServer implements AutoCloseable {
    private static final Pattern READY = Pattern.compile("Kiln is ready: gRPC on (\\S+),");

    private final Process process;
    private final String address;

    private OwnServer(Process process, String address) {
        this.process = process;
        this.address = address;
    }

    static OwnServer start() throws IOException {
        String root = System.getProperty("kiln.root");
        if (root == null) {
            throw new Problem(Code.UNAVAILABLE, "give --server: only the kiln launcher can start a server");
        }
        var command = new ProcessBuilder(Path.of(root, "scripts", "serve").toString()).redirectErrorStream(true);
        command.environment()
                .putAll(Map.of(
                        "KILN_HOST",
                        "127.0.0.1",
                        "KILN_HTTP_PORT",
                        "0",
                        "KILN_GRPC_PORT",
                        "0",
                        "KILN_COMPILERS",
                        "1",
                        "KILN_EXECUTORS",
                        "1",
                        "KILN_SPARES",
                        "0"));
        Terminal.status("starting a server; --server would skip this");
        Process process = command.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        try {
            return new OwnServer(process, awaitReady(process.inputReader()));
        } finally {
            Terminal.status("");
        }
    }

    KilnClient client() {
        return KilnClient.forAddress(address);
    }

    private static String awaitReady(BufferedReader log) throws IOException {
        var earlier = new StringBuilder();
        for (String line = log.readLine(); line != null; line = log.readLine()) {
            Matcher ready = READY.matcher(line);
            if (ready.find()) {
                // A full pipe would stop the server.
                Thread drain = new Thread(() -> log.lines().forEach(later -> {}));
                drain.setDaemon(true);
                drain.start();
                return ready.group(1);
            }
            earlier.append('\n').append(line);
        }
        throw new Problem(Code.UNAVAILABLE, "the server did not start:" + earlier);
    }

    @Override
    public void close() {
        process.toHandle().destroy();
        process.onExit().join();
    }
}
