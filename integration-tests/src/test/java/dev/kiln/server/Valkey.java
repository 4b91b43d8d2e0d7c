package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A real Valkey or Redis on a loopback port that stays the same when it is killed and started again. It saves nothing. */
final class Valkey implements AutoCloseable {
    static final String USER = "kiln";
    static final String PASSWORD = "p@ss:w/rd-of-a-test";

    private final Path directory;
    private final int port = freePort();
    private final List<String> options;
    private Process process;

    /** Only {@link #USER} may sign in. */
    Valkey(Path directory, String... options) throws IOException {
        this.directory = directory;
        this.options = List.of(options);
        start();
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            return socket.getLocalPort();
        }
    }

    String url() {
        return "redis://" + USER + "@127.0.0.1:" + port;
    }

    void start() throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Objects.requireNonNull(System.getenv("KILN_VALKEY"), "KILN_VALKEY, which `./kiln test` sets"),
                "--bind",
                "127.0.0.1",
                "--port",
                String.valueOf(port)));
        command.addAll(List.of("--save", "", "--user", "default", "off"));
        command.addAll(List.of("--user", USER, "on", ">" + PASSWORD, "~kiln:*", "+@all"));
        command.addAll(options);
        process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        StringBuilder log = new StringBuilder();
        BufferedReader lines = process.inputReader();
        while (log.indexOf("Ready to accept") < 0) {
            String line = lines.readLine();
            assertThat(line).as("Valkey ended:%n%s", log).isNotNull();
            log.append(line).append('\n');
        }
    }

    /** With "STOP", it keeps its connections and answers none. */
    void signal(String name) throws Exception {
        assertThat(new ProcessBuilder("bash", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** The first line of a command's answer. The command is in Redis's inline form. */
    String ask(String command) throws IOException {
        try (Socket socket = new Socket(InetAddress.ofLiteral("127.0.0.1"), port)) {
            String lines = "AUTH " + USER + " " + PASSWORD + "\r\n" + command + "\r\nQUIT\r\n";
            socket.getOutputStream().write(lines.getBytes(StandardCharsets.UTF_8));
            return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .toList()
                    .get(1);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
