package dev.kiln.engine.cache;

import dev.kiln.engine.config.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;

/** The tiers that the settings ask for, from their opening to their closing. */
final class Tiers {
    private static final Logger LOG = Logger.getLogger(Tiers.class.getName());
    /** The nearest first. */
    final List<Tier> all = new ArrayList<>();

    final List<String> problems = new ArrayList<>();

    private final Settings settings;

    Tiers(Settings settings, List<Tier> farther) {
        this.settings = settings;
        if (settings.diskCacheSize > 0) {
            openDisk();
        }
        all.addAll(farther);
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
    }

    /** A server whose user has no home still starts, unless the operator has named a directory. */
    private void openDisk() {
        Path directory = settings.cacheDirectory;
        try {
            if (!directory.isAbsolute() && settings.namedCacheDirectory.isEmpty()) {
                throw new IOException("this user has no home");
            }
            Store store = new DiskStore(directory.resolve("artifacts"), settings.diskCacheSize);
            all.add(new Tier("disk", store, Seal.CHECKSUM));
        } catch (IOException e) {
            if (settings.namedCacheDirectory.isPresent() && !isFull(directory)) {
                problems.add("kiln.cache-directory is '" + directory + "', which cannot be used: " + e);
            } else {
                LOG.warning("There is no disk cache, since kiln.cache-directory, '%s', cannot be used: %s"
                        .formatted(directory, e));
            }
        }
    }

    private static boolean isFull(Path directory) {
        return Files.isDirectory(directory)
                && Files.isWritable(directory)
                && directory.toFile().getUsableSpace() == 0;
    }
}
