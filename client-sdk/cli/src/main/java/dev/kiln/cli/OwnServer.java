package dev.kiln.cli;

import dev.kiln.sdk.KilnClient;
import io.grpc.Status.Code;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server on loopback for one command. It takes only this command's token, so no other user of the machine can call it. */
final class OwnServer implements AutoCloseable {
    private static final Pattern READY = Pattern.compile("Kiln is ready: gRPC on (\\S+),");

    /** Starts the script $0. Its standard input closes however this process ends, and then the token's file $1 and it go too. */
    private static final String LEASH = "{ read -r _; rm -f \"$1\"; kill $$; } <&0 &>/dev/null & exec \"$0\"";

    /** A shell may hold these for a server that others reach. */
    private static final String OTHER_SERVERS_SETTINGS = "KILN_(TLS|OIDC|SHARED_CACHE|JSON|MIN)_.*|OTEL_.*";

    private static final Map<String, String> SETTINGS = Map.of(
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
            "0",
            "KILN_WARM_UP",
            "false");

    private final String token = UUID.randomUUID().toString();
    private final Process process;

    OwnServer() throws IOException {
        String root = System.getProperty("kiln.root");
        if (root == null) {
            throw new Problem(Code.UNAVAILABLE, "give --server: only the kiln launcher can start a server");
        }
        String tokens = Files.writeString(Files.createTempFile("kiln-token-", ""), "local compile,run " + token)
                .toString();
        var command =
                new ProcessBuilder("bash", "-c", LEASH, root + "/scripts/serve", tokens).redirectErrorStream(true);
        command.environment().keySet().removeIf(name -> name.matches(OTHER_SERVERS_SETTINGS));
        command.environment().putAll(SETTINGS);
        command.environment().put("KILN_TOKENS_FILE", tokens);
        process = command.start();
    }

    /** Waits until the server is ready. */
    KilnClient connect() throws IOException {
        Terminal.status("starting a server; --server would skip this");
        try {
            return KilnClient.builder(awaitReady(process.inputReader()))
                    .token(token)
                    .build();
        } finally {
            Terminal.status("");
        }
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
    public void close() throws IOException {
        process.getOutputStream().close();
        process.onExit().join();
    }
}
