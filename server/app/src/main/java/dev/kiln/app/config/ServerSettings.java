package dev.kiln.app.config;

import dev.kiln.engine.config.Settings;
import dev.kiln.engine.config.SettingsReader;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.Config;

/** The settings that only a server has, beside its engine's. application.properties hands some of them on to Quarkus. */
@Singleton
public final class ServerSettings {
    public static final int HIGHEST_PORT = 65535;

    public final Settings engine;
    public final String host;
    public final int httpPort;
    public final int grpcPort;
    public final int minGpus;
    public final Optional<Duration> maxConnectionAge;
    public final Duration drainTime;
    public final Optional<Path> tokensFile;
    public final Optional<String> oidcIssuer;
    public final Optional<String> oidcAudience;
    public final Optional<Path> tlsCertificate;
    public final Optional<Path> tlsKey;
    public final Optional<Path> tlsClientCa;
    public final boolean allowAnyoneToRunCode;
    public final Optional<String> sharedCacheUrl;
    public final Optional<Path> sharedCacheKeyFile;
    public final Optional<Path> sharedCachePasswordFile;
    public final Optional<Path> sharedCacheCa;
    public final Duration sharedCacheLifetime;

    /** One line for each bad setting. */
    public final List<String> problems;

    ServerSettings(Config config) {
        var read = new SettingsReader(name -> config.getOptionalValue(name, String.class));
        engine = new Settings(read);
        host = read.text("host").orElse("");
        httpPort = read.count("http-port", 0, 0, HIGHEST_PORT);
        grpcPort = read.count("grpc-port", 0, 0, HIGHEST_PORT);
        minGpus = read.count("min-gpus", 0, 0);
        maxConnectionAge = read.time("max-connection-age");
        drainTime = read.timeOrZero("drain-time", Duration.ofSeconds(25));
        tokensFile = read.path("tokens-file");
        oidcIssuer = read.text("oidc-issuer");
        oidcAudience = read.text("oidc-audience");
        tlsCertificate = read.path("tls-certificate");
        tlsKey = read.path("tls-key");
        tlsClientCa = read.path("tls-client-ca");
        allowAnyoneToRunCode =
                Boolean.parseBoolean(read.text("allow-anyone-to-run-code").orElse(""));
        sharedCacheUrl = read.text("shared-cache-url");
        sharedCacheKeyFile = read.path("shared-cache-key-file");
        sharedCachePasswordFile = read.path("shared-cache-password-file");
        sharedCacheCa = read.path("shared-cache-ca");
        sharedCacheLifetime = read.anyTime("shared-cache-lifetime").orElse(Duration.ofDays(7));
        var _ = read.flag("json-logs", false);
        List<String> given = System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith(SettingsReader.PREFIX))
                .toList();
        problems = Stream.concat(
                        read.problems(given).stream(),
                        read.misspellings(System.getenv().keySet()).stream())
                .toList();
    }

    /** The files that no worker may read, by their settings. */
    public Map<String, Path> secrets() {
        Map<String, Path> secrets = new TreeMap<>();
        tokensFile.ifPresent(file -> secrets.put("kiln.tokens-file", file));
        tlsKey.ifPresent(file -> secrets.put("kiln.tls-key", file));
        sharedCacheKeyFile.ifPresent(file -> secrets.put("kiln.shared-cache-key-file", file));
        sharedCachePasswordFile.ifPresent(file -> secrets.put("kiln.shared-cache-password-file", file));
        return secrets;
    }
}
