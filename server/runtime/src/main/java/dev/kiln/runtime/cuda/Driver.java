package dev.kiln.runtime.cuda;

import static java.util.Map.entry;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** NVIDIA's driver, by the newest CUDA that it supports: 12040 for 12.4. */
record Driver(int cuda) {
    /** The first with clusters and tensor maps. */
    static final Driver OLDEST = new Driver(12000);

    /** The first Linux driver for each CUDA. */
    private static final Map<Integer, Integer> RELEASES = Map.ofEntries(
            entry(12000, 525),
            entry(12010, 530),
            entry(12020, 535),
            entry(12030, 545),
            entry(12040, 550),
            entry(12050, 555),
            entry(12060, 560),
            entry(12070, 565),
            entry(12080, 570),
            entry(12090, 575),
            entry(13000, 580));

    /** The first CUDA that reads each version of PTX, where that is newer than the oldest driver's. */
    private static final TreeMap<Integer, Integer> FOR_PTX = new TreeMap<>(Map.ofEntries(
            entry(0, 12000),
            entry(81, 12010),
            entry(82, 12020),
            entry(83, 12030),
            entry(84, 12040),
            entry(85, 12050),
            entry(86, 12070),
            entry(87, 12080),
            entry(88, 12090),
            entry(90, 13000)));

    static Driver forCuda(int major, int minor) {
        return new Driver(1000 * major + 10 * minor);
    }

    /** The oldest that compiles this version of PTX. */
    static Driver forPtx(int major, int minor) {
        return new Driver(FOR_PTX.floorEntry(10 * major + minor).getValue());
    }

    boolean isOlderThan(Driver other) {
        return cuda < other.cuda;
    }

    /** "12.4". */
    String version() {
        return cuda / 1000 + "." + cuda % 1000 / 10;
    }

    /** What to install to get at least this: "driver 550 or later (CUDA 12.4)". */
    String orLater() {
        return Optional.ofNullable(RELEASES.get(cuda))
                .map(release -> "driver " + release + " or later (CUDA " + version() + ")")
                .orElse("a driver for CUDA " + version() + " or later");
    }
}
