package dev.kiln.compiler.kernel;

import dev.kiln.compiler.analysis.Aliasing;
import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.Chips.Chip;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A parallel loop with no results, as the planner hands it to the generators.
 *
 * @param isTuned whether it may get more than the general kernel
 */
public record Group(Unit unit, ParallelLoop loop, boolean isTuned, EqualSizes.View sizes, Aliasing aliasing) {
    /** Marks a store whose value nothing reads after the loop. */
    public static final String SCRATCH = "kiln.scratch";

    /** An H100's. */
    private static final int PROFILED_MULTIPROCESSORS = 132;

    /** For a loop that a generator has made of this one. */
    public Group with(ParallelLoop stage) {
        return new Group(unit, stage, isTuned, sizes, aliasing);
    }

    public Indices indices() {
        return new Indices(loop, sizes);
    }

    /**
     * How many multiprocessors to spread work over, or none for the CPU device's own shapes. It depends on the chip alone,
     * so that sums are split alike on all its GPUs. A profile is read for what it says of a GPU.
     */
    public Optional<Integer> multiprocessors() {
        return multiprocessors(unit);
    }

    public static Optional<Integer> multiprocessors(Unit unit) {
        return unit.tuning()
                .chip()
                .map(Chip::usualMultiprocessors)
                .or(() -> Optional.of(PROFILED_MULTIPROCESSORS)
                        .filter(_ -> unit.watching().counts()));
    }

    /**
     * Replaces the loop by a chain of branches, which launches the first variant whose guard holds. Some generator must
     * offer one that always does.
     */
    public void generate(List<Generator> generators) {
        offer(Emitter.before(loop.op()), generators);
        loop.op().erase();
    }

    private void offer(Emitter host, List<Generator> generators) {
        List<Variant> variants = generators.getFirst().variants(this, host);
        Consumer<Emitter> otherwise = at -> offer(at, generators.subList(1, generators.size()));
        if (variants.size() < 2 || !unit.tuning().autotunes() || !Contest.emit(this, host, variants, otherwise)) {
            choose(host, variants, otherwise);
        }
    }

    private static void choose(Emitter host, List<Variant> variants, Consumer<Emitter> otherwise) {
        if (variants.isEmpty()) {
            otherwise.accept(host);
            return;
        }
        Variant first = variants.getFirst();
        Numbers.branch(
                host,
                first.isTaken(host),
                first.launch(),
                at -> choose(at, variants.subList(1, variants.size()), otherwise));
    }
}
