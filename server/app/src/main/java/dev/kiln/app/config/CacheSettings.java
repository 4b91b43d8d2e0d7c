package dev.kiln.app.config;

import io.quarkus.runtime.configuration.MemorySize;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** The settings of the caches behind the one in memory. */
@ConfigMapping(prefix = "kiln")
public interface CacheSettings {
    /** Where the disk cache lies; by default in the user's cache directory. */
    Optional<Path> cacheDirectory();

    /** The most that the disk cache holds; 0 for no disk cache. */
    @WithDefault("1G")
    MemorySize diskCacheSize();

    /** The Valkey or Redis that replicas share. */
    Optional<String> sharedCacheUrl();

    /** The secret that authenticates its entries. */
    Optional<Path> sharedCacheKeyFile();

    /** The password that it asks for. */
    Optional<Path> sharedCachePasswordFile();

    /** The certificates to trust for it, in place of the JVM's. */
    Optional<Path> sharedCacheCa();

    /** How long it keeps an entry that is not used. */
    @WithDefault("7d")
    Duration sharedCacheLifetime();

    /** The disk cache's directory, with the default filled in. That is relative if the user has no home. */
    static Path directory(CacheSettings settings) {
        return settings.cacheDirectory()
                .orElseGet(() -> fromEnvironment("XDG_CACHE_HOME")
                        .orElseGet(() -> fromEnvironment("HOME")
                                .orElse(Path.of(System.getProperty("user.home")))
                                .resolve(".cache"))
                        .resolve("kiln"));
    }

    private static Optional<Path> fromEnvironment(String variable) {
        return Optional.ofNullable(System.getenv(variable)).map(Path::of).filter(Path::isAbsolute);
    }
}
