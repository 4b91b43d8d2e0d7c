package dev.kiln.app.playground;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Objects;

/** The page's files hold no secret, so they need no token. */
@Singleton
final class Playground {
    /** No dot but the last, so no path leaves the directory. */
    private static final String ASSET = "/assets/(?<file>(?:[a-z]+/)?[a-z_-]+\\.(?:js|css|svg|mlir))";

    private static final Map<String, String> TYPES = Map.of(
            "html",
            "text/html",
            "js",
            "text/javascript",
            "css",
            "text/css",
            "svg",
            "image/svg+xml",
            "mlir",
            "text/plain");

    /** The page reaches only this server, and no other page may frame its Run button. The editor sets styles itself. */
    private static final String POLICY =
            "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    void addRoutes(@Observes Router router) {
        router.route("/")
                .method(HttpMethod.GET)
                .method(HttpMethod.HEAD)
                .blockingHandler(context -> send(context, "index.html"));
        router.getWithRegex(ASSET)
                .blockingHandler(context -> send(context, Objects.requireNonNull(context.pathParam("file"))));
    }

    private static void send(RoutingContext context, String file) {
        try (InputStream in = Playground.class.getResourceAsStream("/playground/" + file)) {
            if (in == null) {
                context.next();
                return;
            }
            context.response()
                    .putHeader("Content-Type", TYPES.get(file.substring(file.lastIndexOf('.') + 1)) + "; charset=utf-8")
                    .putHeader("Content-Security-Policy", POLICY)
                    .putHeader("X-Content-Type-Options", "nosniff")
                    .putHeader("Cache-Control", "no-cache")
                    .end(Buffer.buffer(in.readAllBytes()));
        } catch (IOException e) {
            context.fail(e);
        }
    }
}
