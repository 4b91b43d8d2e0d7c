package dev.kiln.app.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.app.config.CacheSettings;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisOptions;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The tiers that the settings ask for, from their opening to their closing. */
final class Tiers {
    private static final Logger LOG = Logger.getLogger(Tiers.class);
    private static final int SHORTEST_KEY = 32;
    private static final Pattern URL = Pattern.compile(
            "(?<scheme>rediss?)://((?<user>[^:@/]+)@)?(?<host>[\\w.-]+|\\[[\\p{XDigit}:]+])(?<port>:\\d{1,5})?(?<db>/\\d{1,4})?/?");

    /** The nearest first. */
    final List<Tier> all = new ArrayList<>();

    private final List<String> problems = new ArrayList<>();
    private final CacheSettings settings;
    private @Nullable ValkeyStore valkey;

    Tiers(CacheSettings settings, Vertx vertx) {
        this.settings = settings;
        if (settings.diskCacheSize().asLongValue() > 0) {
            openDisk();
        }
        settings.sharedCacheUrl().ifPresent(url -> openShared(url, vertx));
    }

    /** Waits for the shared tier's first try, and gives one line for each bad setting. */
    List<String> start() {
        if (valkey != null) {
            valkey.awaitFirstTry();
        }
        return problems;
    }

    /** Does not block. */
    boolean mayHave(String key) {
        return all.stream().anyMatch(tier -> tier.mayHave(key));
    }

    /** Gives each tier's waiting writes this much time. */
    void close(Duration patience) throws InterruptedException {
        for (Tier tier : all) {
            tier.close(patience);
        }
        if (valkey != null) {
            valkey.close();
        }
    }

    /** A server whose user has no home still starts, unless the operator has named a directory. */
    private void openDisk() {
        Path directory = CacheSettings.directory(settings);
        try {
            if (!directory.isAbsolute() && settings.cacheDirectory().isEmpty()) {
                throw new IOException("this user has no home");
            }
            Store store = new DiskStore(
                    directory.resolve("artifacts"), settings.diskCacheSize().asLongValue());
            all.add(new Tier("disk", store, Seal.CHECKSUM));
        } catch (IOException e) {
            if (settings.cacheDirectory().isPresent() && !isFull(directory)) {
                problems.add("kiln.cache-directory is '" + directory + "', which cannot be used: " + e);
            } else {
                LOG.warnf("There is no disk cache, since kiln.cache-directory, '%s', cannot be used: %s", directory, e);
            }
        }
    }

    private static boolean isFull(Path directory) {
        return Files.isDirectory(directory)
                && Files.isWritable(directory)
                && directory.toFile().getUsableSpace() == 0;
    }

    private void openShared(String url, Vertx vertx) {
        RedisOptions options = new RedisOptions().setMaxPoolSize(8).setMaxPoolWaiting(4096);
        endpoint(url).ifPresent(options::setConnectionString);
        read("shared-cache-password-file", settings.sharedCachePasswordFile()).ifPresent(options::setPassword);
        options.getNetClientOptions().setHostnameVerificationAlgorithm("HTTPS");
        read("shared-cache-ca", settings.sharedCacheCa())
                .ifPresent(pem -> options.getNetClientOptions()
                        .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(pem))));
        String key =
                read("shared-cache-key-file", settings.sharedCacheKeyFile()).orElse("");
        if (key.length() < SHORTEST_KEY) {
            problems.add("kiln.shared-cache-url needs a kiln.shared-cache-key-file with at least " + SHORTEST_KEY
                    + " characters, such as `openssl rand -hex 32` prints");
        }
        if (settings.sharedCacheLifetime().toSeconds() < 1) {
            problems.add("kiln.shared-cache-lifetime must be at least 1s, but is " + settings.sharedCacheLifetime());
        }
        if (problems.isEmpty()) {
            valkey = new ValkeyStore(() -> Redis.createClient(vertx, options), settings.sharedCacheLifetime());
            all.add(new Tier("shared", valkey, new Seal(key)));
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
