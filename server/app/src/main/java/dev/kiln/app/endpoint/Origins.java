package dev.kiln.app.endpoint;

import com.google.common.net.InetAddresses;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import java.util.Optional;

/**
 * Keeps a web page from calling the API with its visitor's reach or certificate. A page cannot know a bearer token, so
 * a server that has authentication leaves a call with one to that.
 */
final class Origins {
    private final String ownHost;
    private final boolean onLoopback;
    private final boolean authenticates;

    Origins(String ownHost, boolean onLoopback, boolean authenticates) {
        this.ownHost = ownHost;
        this.onLoopback = onLoopback;
        this.authenticates = authenticates;
    }

    /** Browsers send Origin with every POST. Other clients send none. */
    Optional<Failure> refusal(HttpServerRequest request) {
        if (authenticates && request.headers().contains(HttpHeaders.AUTHORIZATION)) {
            return Optional.empty();
        }
        HostAndPort authority = request.authority();
        String host = authority == null ? ownHost : authority.host();
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        // A page can point its own DNS name at this server, and is then no longer another origin.
        if (!authenticates && (onLoopback || origin != null) && !isOwn(host)) {
            return Optional.of(new Failure(
                    Reason.FOREIGN_HOST,
                    "Host: this server answers to localhost and to IP addresses, not to '" + host + "'"));
        }
        String port = authority == null || authority.port() < 0 ? "" : ":" + authority.port();
        // A proxy may have changed Host. No page can forge this header, and over TLS no page can point its own name
        // here.
        boolean vouched = origin != null
                && origin.startsWith("https://")
                && "same-origin".equals(request.getHeader("Sec-Fetch-Site"));
        if (origin != null && !vouched && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(host + port)) {
            return Optional.of(
                    new Failure(Reason.FOREIGN_HOST, "Origin: a page from '" + origin + "' may not call this server"));
        }
        return Optional.empty();
    }

    private boolean isOwn(String host) {
        return host.equalsIgnoreCase("localhost")
                || host.equalsIgnoreCase(ownHost)
                || InetAddresses.isUriInetAddress(host);
    }
}
