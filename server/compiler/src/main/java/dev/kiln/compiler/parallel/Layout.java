package dev.kiln.compiler.parallel;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * How a loop's turns are dealt out to threads.
 *
 * @param order the loop's dimensions, first the one along which adjacent threads lie
 * @param width how many adjacent turns a thread takes at once, where the addresses are aligned
 * @param wide the accesses that then move {@code width} elements each
 */
record Layout(List<Integer> order, int width, List<Access> wide) {
    private static final int WIDEST_ACCESS_BYTES = 16;
    private static final Set<Integer> WHOLE_BYTES = Set.of(8, 16, 32, 64);
    private static final Set<String> LOOPS = Set.of("scf.for", "scf.while", ParallelLoop.NAME);

    /** A longer body is not bound by memory, and its copies would only slow the compiler. */
    private static final int MAX_COPIED_OPS = 512;

    /** What it costs to put adjacent threads along a dimension; less is better. */
    record Cost(int scattered, int adjacent) implements Comparable<Cost> {
        static Cost of(ParallelLoop loop, int dimension, List<Access> accesses) {
            if (loop.ranges()
                    .get(dimension)
                    .staticCount()
                    .filter(count -> count <= 1)
                    .isPresent()) {
                return new Cost(Integer.MAX_VALUE, 0);
            }
            var strides = new Strides(loop, dimension);
            int scattered = 0;
            int adjacent = 0;
            for (Access access : accesses) {
                long stride = Math.abs(strides.of(access));
                // A cache softens scattered loads, but not scattered stores.
                int weight = access.isStore() ? 3 : 2;
                scattered += stride <= 1 ? 0 : stride <= 4 ? weight : 2 * weight;
                adjacent += stride == 1 ? 1 : 0;
            }
            return new Cost(scattered, adjacent);
        }

        static Cost best(ParallelLoop loop, List<Access> accesses) {
            return IntStream.range(0, loop.indices().size())
                    .mapToObj(dimension -> of(loop, dimension, accesses))
                    .min(Comparator.naturalOrder())
                    .orElseThrow();
        }

        @Override
        public int compareTo(Cost other) {
            return scattered != other.scattered
                    ? Integer.compare(scattered, other.scattered)
                    : Integer.compare(other.adjacent, adjacent);
        }
    }

    /** One turn at a time. Among equal dimensions, the innermost comes first. */
    static Layout scalar(ParallelLoop loop) {
        List<Access> accesses = Access.within(loop.op());
        List<Integer> dimensions =
                IntStream.range(0, loop.indices().size()).boxed().toList();
        List<Cost> costs = dimensions.stream()
                .map(dimension -> Cost.of(loop, dimension, accesses))
                .toList();
        return new Layout(
                dimensions.reversed().stream()
                        .sorted(Comparator.comparing(costs::get))
                        .toList(),
                1,
                List.of());
    }

    /** Wide if every access that adjacent threads make to adjacent memory can be; a narrow one would be scattered. */
    static Layout of(ParallelLoop loop) {
        Layout scalar = scalar(loop);
        int fastest = scalar.order.getFirst();
        var strides = new Strides(loop, fastest);
        List<Access> adjacent = Access.within(loop.op()).stream()
                .filter(access -> Math.abs(strides.of(access)) == 1)
                .toList();
        if (adjacent.isEmpty() || !adjacent.stream().allMatch(access -> canWiden(access, loop, strides))) {
            return scalar;
        }
        int width = WIDEST_ACCESS_BYTES
                / adjacent.stream().mapToInt(Layout::elementBytes).max().orElseThrow();
        List<Operation> ops = loop.op().walk();
        boolean pays = ops.size() * width <= MAX_COPIED_OPS
                && ops.stream().skip(1).noneMatch(op -> LOOPS.contains(op.name()))
                && loop.ranges().get(fastest).staticCount().orElse((long) width) >= width
                && !isStencil(adjacent, width);
        return pays ? new Layout(scalar.order, width, adjacent) : scalar;
    }

    static int elementBytes(Access access) {
        return access.memref().type().element().width() / Byte.SIZE;
    }

    private static boolean canWiden(Access access, ParallelLoop loop, Strides strides) {
        Type type = access.memref().type();
        List<Value> indices = access.indices();
        return access.isSingle()
                && access.op().block().equals(loop.op().body())
                && !loop.op().defines(access.memref())
                && type.element().isScalar()
                && WHOLE_BYTES.contains(type.element().width())
                && type.layout()
                        .filter(layout -> layout.strides().getLast() == 1)
                        .isPresent()
                && indices.stream().allMatch(index -> Strides.isAffine(index, loop))
                && strides.of(indices.getLast()) == 1
                && indices.subList(0, indices.size() - 1).stream().allMatch(index -> strides.of(index) == 0);
    }

    /** Whether two accesses to one memref lie a few elements apart, so that both can never be aligned. */
    private static boolean isStencil(List<Access> accesses, int width) {
        return accesses.stream()
                .anyMatch(a -> accesses.stream()
                        .anyMatch(b -> a.memref().equals(b.memref())
                                && (addend(a.indices().getLast())
                                                        - addend(b.indices().getLast()))
                                                % width
                                        != 0));
    }

    private static long addend(Value index) {
        return index.definition()
                .filter(op -> op.is("arith.addi"))
                .flatMap(op -> Constants.integer(op.operand(1)))
                .orElse(0L);
    }
}
