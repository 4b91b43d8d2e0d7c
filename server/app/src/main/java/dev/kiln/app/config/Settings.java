package dev.kiln.app.config;

import io.quarkus.runtime.configuration.MemorySize;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.nio.file.Path;
import java.util.OptionalInt;

/** The settings named {@code kiln.*}. application.properties hands some of them on to Quarkus. */
@ConfigMapping(prefix = "kiln")
public interface Settings {
    /** The address that both ports listen on. */
    String host();

    /** The REST port; 0 for any free one. */
    int httpPort();

    /** The gRPC port; 0 for any free one. */
    int grpcPort();

    /** The number of compile workers; by default one for every two cores, from 1 to 4. */
    OptionalInt compilers();

    /** The number of executors, which is how many programs run at once. */
    @WithDefault("2")
    int executors();

    /** The most that the cache of compiled programs holds. */
    @WithDefault("256M")
    MemorySize cacheSize();

    /** The largest request. */
    @WithDefault("256M")
    MemorySize maxRequestSize();

    /** The most tensor data in one response. */
    @WithDefault("512M")
    MemorySize maxResponseSize();

    /** The jar that children run. */
    Path workerJar();

    /** The shared library with MLIR's and LLVM's C APIs. */
    Path mlirLibrary();

    /** NVIDIA's libdevice.10.bc. */
    Path libdevice();
}
