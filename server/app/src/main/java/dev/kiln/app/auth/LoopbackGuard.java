package dev.kiln.app.auth;

import dev.kiln.app.config.ServerSettings;
import io.smallrye.config.ConfigSourceInterceptor;
import io.smallrye.config.ConfigSourceInterceptorContext;
import io.smallrye.config.ConfigValue;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps both ports on loopback unless callers are authenticated, or the operator has said that anyone may call. Quarkus
 * opens them before Kiln can check its settings and stop. For the same reason, a port that is none becomes a free one.
 */
public final class LoopbackGuard implements ConfigSourceInterceptor {
    private static final long serialVersionUID = 1;
    private static final Set<String> ADDRESSES = Set.of("quarkus.http.host", "quarkus.grpc.server.host");

    private static final Set<String> PORTS = Set.of("quarkus.http.port", "quarkus.grpc.server.port");

    @Override
    public @Nullable ConfigValue getValue(ConfigSourceInterceptorContext context, String name) {
        ConfigValue value = context.proceed(name);
        if (PORTS.contains(name) && value != null && !isPort(text(context, name).strip())) {
            return value.withValue("0");
        }
        if (!ADDRESSES.contains(name) || value == null || isLoopback(text(context, name))) {
            return value;
        }
        boolean allowed = Boolean.parseBoolean(text(context, "kiln.allow-anyone-to-run-code"))
                || Stream.of("kiln.tokens-file", "kiln.oidc-issuer", "kiln.tls-client-ca")
                        .anyMatch(setting -> !text(context, setting).isEmpty());
        return allowed ? value : value.withValue("127.0.0.1");
    }

    private static boolean isPort(String text) {
        return text.matches("\\d{1,5}") && Integer.parseInt(text) <= ServerSettings.HIGHEST_PORT;
    }

    static boolean isLoopback(String host) {
        try {
            return InetAddress.getByName(host).isLoopbackAddress();
        } catch (UnknownHostException _) {
            return false;
        }
    }

    private static String text(ConfigSourceInterceptorContext context, String name) {
        ConfigValue value = context.proceed(name);
        return value == null || value.getValue() == null ? "" : value.getValue();
    }
}
