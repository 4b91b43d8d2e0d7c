package dev.kiln.cli;

import dev.kiln.sdk.ClientBuilder;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import io.grpc.Status.Code;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.logging.Formatter;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Option;

/** The server that a command calls: the one that its options name, or else an embedded Kiln. */
final class Server implements AutoCloseable {
    @Option(
            names = "--server",
            paramLabel = "HOST:PORT",
            defaultValue = "${env:KILN_SERVER}",
            order = 60,
            description = "A server's gRPC address (or KILN_SERVER). By default the command needs no server.")
    @Nullable
    String address;

    @Option(names = "--tls", order = 61, description = "Use TLS, and trust Java's certificate authorities.")
    boolean tls;

    @Option(
            names = "--ca-file",
            paramLabel = "PEM",
            defaultValue = "${env:KILN_CA_FILE}",
            order = 62,
            description = "Use TLS, and trust these certificates (or KILN_CA_FILE).")
    @Nullable
    Path certificates;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            order = 63,
            description = "Send the bearer token in this file (or the one in KILN_TOKEN).")
    @Nullable
    Path tokenFile;

    @ArgGroup(exclusive = false, order = 64)
    @Nullable
    Identity identity;

    /** For a server that asks for a client certificate. */
    static final class Identity {
        @Option(
                names = "--certificate",
                paramLabel = "PEM",
                required = true,
                order = 64,
                description = "Use TLS, and show this certificate.")
        Path certificate = Path.of("");

        @Option(
                names = "--key",
                paramLabel = "PEM",
                required = true,
                order = 65,
                description = "That certificate's key.")
        Path key = Path.of("");
    }

    /** Held, since Java forgets the settings of a logger that nothing refers to. */
    private static final Logger ENGINE_LOG = Logger.getLogger("dev.kiln.engine");

    private boolean runs = true;

    /** The JVM's exit would wait 0.3 s for the thread of gRPC's own, which cannot be ended. */
    private @Nullable EventLoopGroup network;

    private @Nullable KilnClient client;

    /** Connects at the first call, so that a fault in a file is told without a wait. */
    KilnClient client() throws IOException {
        if (client == null) {
            client = address == null || address.isBlank() ? embedded() : connect(address);
        }
        return client;
    }

    /** The same for a command that runs nothing, and so needs no executor. */
    KilnClient compiler() throws IOException {
        runs = false;
        return client();
    }

    /** The log is shown only if the workers do not start. Afterwards, a call's own error tells what went wrong. */
    private KilnClient embedded() {
        var log = new ByteArrayOutputStream();
        var handler = new StreamHandler(log, new Formatter() {
            @Override
            public String format(LogRecord line) {
                return "\n" + line.getMessage();
            }
        });
        ENGINE_LOG.setUseParentHandlers(false);
        ENGINE_LOG.addHandler(handler);
        try {
            client = KilnClient.embedded(Map.of(
                    "kiln.compilers",
                    "1",
                    "kiln.executors",
                    runs ? "1" : "0",
                    "kiln.spares",
                    "0",
                    "kiln.warm-up",
                    "false"));
            var unused = client.capabilities();
            return client;
        } catch (IllegalArgumentException | IllegalStateException | KilnException e) {
            handler.flush();
            throw new Problem(
                    Code.UNAVAILABLE, "Kiln did not start: " + e.getMessage() + log.toString(Charset.defaultCharset()));
        } finally {
            ENGINE_LOG.removeHandler(handler);
        }
    }

    private KilnClient connect(String target) throws IOException {
        String token = tokenFile == null ? System.getenv().getOrDefault("KILN_TOKEN", "") : Files.readString(tokenFile);
        try {
            EventLoopGroup loop = new NioEventLoopGroup(1);
            network = loop;
            ClientBuilder builder = KilnClient.builder(target)
                    .adjustChannel(channel ->
                            ((NettyChannelBuilder) channel).eventLoopGroup(loop).channelType(NioSocketChannel.class));
            if (certificates != null) {
                builder.tls(certificates);
            } else if (tls) {
                builder.tls();
            }
            if (identity != null) {
                builder.clientCertificate(identity.certificate, identity.key);
            }
            return (tokenFile == null && token.isEmpty() ? builder : builder.token(token)).build();
        } catch (IllegalArgumentException e) {
            throw new Problem(String.valueOf(e.getMessage()));
        } catch (IllegalStateException e) {
            throw new Problem(
                    Code.FAILED_PRECONDITION,
                    "a token would go to " + target + " in the clear; give --tls or --ca-file");
        }
    }

    @Override
    public void close() {
        if (client != null) {
            client.close();
        }
        if (network != null) {
            var unused = network.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly();
        }
    }
}
