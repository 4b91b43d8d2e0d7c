package dev.kiln.app.valkey;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.app.config.ServerSettings;
import dev.kiln.engine.cache.Seal;
import dev.kiln.engine.cache.Tier;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisOptions;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The tier in Valkey that the settings ask for, from its opening to its closing. */
@Singleton
public final class SharedTier {
    private static final int SHORTEST_KEY = 32;
    private static final Pattern URL = Pattern.compile(
            "(?<scheme>rediss?)://((?<user>[^:@/]+)@)?(?<host>[\\w.-]+|\\[[\\p{XDigit}:]+])(?<port>:\\d{1,5})?(?<db>/\\d{1,4})?/?");

    private final List<String> problems = new ArrayList<>();
    private final List<Tier> tiers = new ArrayList<>();
    private final ServerSettings settings;
    private @Nullable ValkeyStore valkey;

    SharedTier(ServerSettings settings, Vertx vertx) {
        this.settings = settings;
        settings.sharedCacheUrl.ifPresent(url -> open(url, vertx));
    }

    /** None or one. */
    public List<Tier> tiers() {
        return tiers;
    }

    /** Waits until it is known to be up or down, and gives one line for each bad setting. */
    public List<String> start() {
        if (valkey != null) {
            valkey.awaitFirstTry();
        }
        return problems;
    }

    public void close() {
        if (valkey != null) {
            valkey.close();
        }
    }

    private void open(String url, Vertx vertx) {
        RedisOptions options = new RedisOptions().setMaxPoolSize(8).setMaxPoolWaiting(4096);
        endpoint(url).ifPresent(options::setConnectionString);
        read("shared-cache-password-file", settings.sharedCachePasswordFile).ifPresent(options::setPassword);
        options.getNetClientOptions().setHostnameVerificationAlgorithm("HTTPS");
        read("shared-cache-ca", settings.sharedCacheCa)
                .ifPresent(pem -> options.getNetClientOptions()
                        .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(pem))));
        String key = read("shared-cache-key-file", settings.sharedCacheKeyFile).orElse("");
        if (key.length() < SHORTEST_KEY) {
            problems.add("kiln.shared-cache-url needs a kiln.shared-cache-key-file with at least " + SHORTEST_KEY
                    + " characters, such as `openssl rand -hex 32` prints");
        }
        if (settings.sharedCacheLifetime.toSeconds() < 1) {
            problems.add("kiln.shared-cache-lifetime must be at least 1s, but is " + settings.sharedCacheLifetime);
        }
        if (problems.isEmpty()) {
            valkey = new ValkeyStore(() -> Redis.createClient(vertx, options), settings.sharedCacheLifetime);
            tiers.add(new Tier("shared", valkey, new Seal(key)));
        }
    }

    /** The message does not show the URL, which may hold a password. */
    private Optional<String> endpoint(String url) {
        Matcher parts = URL.matcher(url.strip());
        if (!parts.matches()) {
            problems.add("kiln.shared-cache-url must be redis://[USER@]HOST[:PORT][/DB] or the same with rediss;"
                    + " a password belongs in kiln.shared-cache-password-file");
            return Optional.empty();
        }
        String user = parts.group("user");
        return Optional.of(parts.group("scheme") + "://" + parts.group("host")
                + Objects.requireNonNullElse(parts.group("port"), ":6379")
                + Objects.requireNonNullElse(parts.group("db"), "")
                + (user == null ? "" : "?user=" + URLEncoder.encode(user, UTF_8)));
    }

    /** Without what an editor puts around the text. */
    private Optional<String> read(String setting, Optional<Path> file) {
        try {
            return file.isEmpty()
                    ? Optional.empty()
                    : Optional.of(Files.readString(file.get())
                            .replaceFirst("^\uFEFF", "")
                            .strip());
        } catch (IOException e) {
            problems.add("kiln." + setting + " is '" + file.get() + "', which cannot be read as UTF-8 text: " + e);
            return Optional.empty();
        }
    }
}
