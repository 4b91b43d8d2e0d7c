package dev.kiln.compiler.ir;

import dev.kiln.internal.Chips;
import dev.kiln.internal.Chips.Chip;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.CompileOptions;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What generated kernels may assume.
 *
 * @param fastPaths whether there may be more than the general version of each
 * @param chip the GPU that they are shaped for; empty for the CPU device
 * @param multiprocessors how many to plan for, where the CPU device takes a chip's shapes; otherwise the device says
 * @param autotunes whether the runtime times variants, which takes a run on a GPU
 */
public record Tuning(boolean fastPaths, Optional<Chip> chip, OptionalInt multiprocessors, boolean autotunes) {
    /** {@code target} is a chip, or "" for the CPU device. */
    public static Tuning of(CompileOptions options, String target, boolean isRun) {
        String chip = options.getTuneForChip().isEmpty() ? target : options.getTuneForChip();
        if (!chip.isEmpty() && !Chips.names().contains(chip)) {
            throw new Failure(
                    Reason.UNKNOWN_CHIP,
                    "options.tune_for_chip: unknown chip '" + chip + "'; the chips are "
                            + String.join(", ", Chips.names()));
        }
        Optional<Chip> shapes =
                Optional.of(chip).filter(name -> !name.isEmpty()).map(Chips::require);
        return new Tuning(
                !options.getNoFastPaths(),
                shapes,
                target.isEmpty() && shapes.isPresent()
                        ? OptionalInt.of(shapes.get().usualMultiprocessors())
                        : OptionalInt.empty(),
                options.getAutotune() && isRun && !target.isEmpty());
    }
}
