package dev.kiln.app.config;

import dev.kiln.protocol.Confinement;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What compilers and executors may do. */
@ConfigMapping(prefix = "kiln")
public interface ConfinementSettings {
    /** Whether Landlock and seccomp bind them. */
    @WithDefault("auto")
    Confinement confinement();

    /** More files and directories that they may read. */
    Optional<List<Path>> workerReadablePaths();

    /** More that they may write. */
    Optional<List<Path>> workerWritablePaths();

    /** More of the server's environment variables that they get. */
    Optional<List<String>> workerEnvironment();
}
