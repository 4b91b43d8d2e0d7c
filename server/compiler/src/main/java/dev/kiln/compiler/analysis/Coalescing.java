package dev.kiln.compiler.analysis;

import dev.kiln.compiler.ir.ParallelLoop;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** What it costs to put adjacent threads along one dimension of a loop; less is better. */
public record Coalescing(int scattered, int adjacent) implements Comparable<Coalescing> {
    public static Coalescing of(Indices indices, int dimension, List<Access> accesses) {
        if (indices.loop().ranges().get(dimension).staticCount().orElse(2L) <= 1) {
            return new Coalescing(Integer.MAX_VALUE, 0);
        }
        int scattered = 0;
        int adjacent = 0;
        for (Access access : accesses) {
            long elements = Math.abs(indices.stride(access, dimension));
            // Vectors that follow each other are as adjacent as single elements are.
            long stride =
                    !access.isSingle() && elements == access.value().type().elementCount() ? 1 : elements;
            // A cache softens scattered loads, but not scattered stores.
            int weight = access.isStore() ? 3 : 2;
            scattered += stride <= 1 ? 0 : stride <= 4 ? weight : 2 * weight;
            adjacent += stride == 1 ? 1 : 0;
        }
        return new Coalescing(scattered, adjacent);
    }

    private static Coalescing best(ParallelLoop loop, List<Access> accesses) {
        var indices = new Indices(loop);
        return IntStream.range(0, loop.indices().size())
                .mapToObj(dimension -> of(indices, dimension, accesses))
                .min(Comparator.naturalOrder())
                .orElseThrow();
    }

    /** Whether an inner loop's accesses coalesce better along its own dimensions, as in row sums, than along the outer. */
    public static boolean isBetterInside(ParallelLoop outer, ParallelLoop inner) {
        List<Access> accesses = Access.within(inner.op());
        return best(inner, accesses).compareTo(best(outer, accesses)) < 0;
    }

    @Override
    public int compareTo(Coalescing other) {
        return scattered != other.scattered
                ? Integer.compare(scattered, other.scattered)
                : Integer.compare(other.adjacent, adjacent);
    }
}
