package dev.kiln.internal;

import java.util.List;

/** The GPUs that Kiln compiles for. The front and the compiler both check against this list. */
public final class Chips {
    /** The chip of a compile that names none. */
    public static final String DEFAULT = "sm_80";

    /** A chip, and the first PTX version that has it, as major * 10 + minor. */
    public record Chip(String name, int ptxVersion) {
        /** The number in the name: 90 for sm_90a. */
        public int generation() {
            return Integer.parseInt(name, "sm_".length(), name.length() - (name.endsWith("a") ? 1 : 0), 10);
        }

        /** Whether the driver can compile its PTX for a GPU of this compute capability: 90 for 9.0. */
        public boolean runsOn(int capability) {
            return name.endsWith("a") ? generation() == capability : generation() <= capability;
        }

        /** Those of the GPU that this chip is best known from. */
        public int usualMultiprocessors() {
            return switch (generation()) {
                case 75 -> 40; // T4
                case 80 -> 108; // A100
                case 86 -> 72; // A10
                case 87, 88 -> 16; // Jetson AGX Orin
                case 89 -> 142; // L40S
                case 90 -> 132; // H100 SXM
                case 110 -> 20; // Jetson Thor
                case 120 -> 170; // RTX 5090
                case 121 -> 48; // GB10
                default -> 148; // B200
            };
        }
    }

    /** Oldest first. A chip with a letter has instructions that later chips lack. */
    public static final List<Chip> ALL = List.of(
            new Chip("sm_75", 63),
            new Chip("sm_80", 70),
            new Chip("sm_86", 71),
            new Chip("sm_87", 74),
            new Chip("sm_88", 90),
            new Chip("sm_89", 78),
            new Chip("sm_90", 78),
            new Chip("sm_90a", 80),
            new Chip("sm_100", 86),
            new Chip("sm_100a", 86),
            new Chip("sm_103", 88),
            new Chip("sm_103a", 88),
            new Chip("sm_110", 90),
            new Chip("sm_110a", 90),
            new Chip("sm_120", 87),
            new Chip("sm_120a", 87),
            new Chip("sm_121", 88),
            new Chip("sm_121a", 88));

    private Chips() {}

    /** The chip of this name, or the default if the name is empty. */
    public static Chip require(String name) {
        String wanted = name.isEmpty() ? DEFAULT : name;
        for (Chip chip : ALL) {
            if (chip.name().equals(wanted)) {
                return chip;
            }
        }
        throw new Failure(
                Reason.UNKNOWN_CHIP,
                "target.chip: unknown chip '" + name + "'; the chips are " + String.join(", ", names()));
    }

    /** The newest chip whose PTX runs on a GPU of this compute capability, or "" if the GPU is too old. */
    public static String newestFor(int capability) {
        return ALL.stream()
                .filter(chip -> chip.runsOn(capability))
                .map(Chip::name)
                .reduce("", (older, newer) -> newer);
    }

    public static List<String> names() {
        return ALL.stream().map(Chip::name).toList();
    }
}
