package dev.kiln.playground;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import javax.net.ssl.SSLContext;

/** A reverse proxy that ends TLS and takes a prefix off the path. Like nginx by default, it sends the server's own name as Host. */
final class Proxy implements AutoCloseable {
    private static final String PREFIX = "/tools/kiln/";
    private static final Set<String> OWN_HEADERS = Set.of("host", "connection", "content-length", "transfer-encoding");

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final HttpsServer listener;
    private final String server;

    /** Paths that start with this get the page of a proxy whose server is down. */
    volatile String broken = "nothing";

    Proxy(String server, SSLContext tls) throws IOException {
        this.server = server;
        listener =
                HttpsServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, PREFIX, this::pass);
        listener.setHttpsConfigurator(new HttpsConfigurator(tls));
        listener.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        listener.start();
    }

    String home() {
        return "https://127.0.0.1:" + listener.getAddress().getPort() + PREFIX;
    }

    private void pass(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().toString().substring(PREFIX.length());
            HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://" + server + "/" + path))
                    .method(
                            exchange.getRequestMethod(),
                            HttpRequest.BodyPublishers.ofByteArray(
                                    exchange.getRequestBody().readAllBytes()));
            if (path.startsWith(broken)) {
                answer(exchange, 502, "<html><h1>502 Bad Gateway</h1></html>".getBytes(StandardCharsets.UTF_8));
                return;
            }
            copy(exchange.getRequestHeaders(), request::header);
            HttpResponse<byte[]> response = client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray())
                    .join();
            copy(response.headers().map(), exchange.getResponseHeaders()::add);
            answer(exchange, response.statusCode(), response.body());
        }
    }

    private static void copy(Map<String, List<String>> headers, BiConsumer<String, String> add) {
        headers.forEach((name, values) -> {
            if (!OWN_HEADERS.contains(name.toLowerCase(Locale.ROOT))) {
                values.forEach(value -> add.accept(name, value));
            }
        });
    }

    private static void answer(HttpExchange exchange, int status, byte[] body) throws IOException {
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        listener.stop(0);
        client.shutdownNow();
    }
}
