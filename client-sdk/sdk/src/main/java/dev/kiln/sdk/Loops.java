package dev.kiln.sdk;

import dev.kiln.sdk.dialect.affine.Affine;
import dev.kiln.sdk.dialect.affine.ParallelOp;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.kiln.Kiln;
import dev.kiln.sdk.dialect.scf.Scf;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Builds the loops and branches of {@link Block}'s short forms. */
final class Loops {
    /** The ops that MLIR takes as symbols of an affine map, if their operands are. */
    private static final Pattern PURE =
            Pattern.compile("(arith|index)\\..*|affine\\.(apply|min|max)|gpu\\.\\w+_(id|dim)");

    private Loops() {}

    static Value choose(Block block, Value condition, Function<Block, Value> then, Function<Block, Value> otherwise) {
        List<Type> types = new ArrayList<>();
        Function<Function<Block, Value>, Consumer<Block>> branch = code -> inside -> {
            Value value = code.apply(inside);
            types.add(Types.of(value));
            Types.requireSame("the branches of choose", types.subList(0, 1), List.of(Types.of(value)));
            inside.add(Scf.yieldOp().results(value));
        };
        Op<?> choice = block.add(
                Scf.ifOp().condition(condition).thenRegion(branch.apply(then)).elseRegion(branch.apply(otherwise)));
        return choice.giveResults(types.subList(0, 1)).get(0);
    }

    static List<Value> whileLoop(
            Block block,
            List<Value> initial,
            BiFunction<Block, List<Value>, Value> condition,
            BiFunction<Block, List<Value>, List<Value>> next) {
        List<Type> types = Types.of(initial);
        return block.add(Scf.whileOp()
                        .before(test -> {
                            List<Value> values = arguments(test, types);
                            test.add(
                                    Scf.condition(condition.apply(test, values)).args(values));
                        })
                        .after(body -> {
                            List<Value> values = next.apply(body, arguments(body, types));
                            Types.requireSame("the first and the next values of whileLoop", types, Types.of(values));
                            body.add(Scf.yieldOp().results(values));
                        })
                        .inits(initial)
                        .results(types))
                .results();
    }

    static void parallel(Block block, List<Value> sizes, BiConsumer<Block, List<Value>> body) {
        if (sizes.stream().allMatch(Loops::isDimension)) {
            block.add(parallelOp(sizes, body));
            return;
        }
        block.add(Scf.parallel()
                .region(inside -> {
                    body.accept(inside, indices(inside, sizes.size()));
                    inside.add(Scf.reduce());
                })
                .lowerBound(Collections.nCopies(sizes.size(), block.index(0)))
                .upperBound(sizes)
                .step(Collections.nCopies(sizes.size(), block.index(1))));
    }

    /** Without {@code types}, the results have those of the body's values. */
    static List<Value> reduce(
            Block block,
            List<AtomicRMWKind> kinds,
            List<Value> sizes,
            List<Type> types,
            BiFunction<Block, List<Value>, List<Value>> body) {
        List<Value> terms = new ArrayList<>();
        AtomicRMWKind[] reductions = kinds.toArray(AtomicRMWKind[]::new);
        Op<?> loop = sizes.stream().allMatch(Loops::isDimension)
                ? block.add(parallelOp(
                        sizes,
                        (inside, indices) -> {
                            terms.addAll(body.apply(inside, indices));
                            inside.add(Affine.yieldOp().operands(terms));
                        },
                        reductions))
                : block.add(Kiln.reduce()
                        .values(inside -> {
                            terms.addAll(body.apply(inside, indices(inside, sizes.size())));
                            inside.add(Kiln.yieldOp().values(terms));
                        })
                        .sizes(sizes)
                        .reductions(reductions));
        return loop.giveResults(types.isEmpty() ? Types.of(terms) : types);
    }

    static List<Value> arguments(Block block, List<Type> types) {
        return types.stream().map(block::addArgument).toList();
    }

    static List<Value> indices(Block block, int count) {
        return arguments(block, Collections.nCopies(count, Type.index));
    }

    private static ParallelOp.Builder parallelOp(
            List<Value> sizes, BiConsumer<Block, List<Value>> body, AtomicRMWKind... reductions) {
        int rank = sizes.size();
        long[] ones = LongStream.generate(() -> 1).limit(rank).toArray();
        return Affine.parallel()
                .reductions(reductions)
                .lowerBoundsMap(AffineMap.of(0, 0, Collections.nCopies(rank, AffineExpr.constant(0))))
                .lowerBoundsGroups(ones)
                // Dimensions, not symbols, so that a size may be an outer loop's index.
                .upperBoundsMap(AffineMap.identity(rank))
                .upperBoundsGroups(ones)
                .steps(ones)
                .region(block -> body.accept(block, indices(block, rank)))
                .mapOperands(sizes);
    }

    /** MLIR's rule for the dimensions of an affine map. */
    private static boolean isDimension(Value size) {
        return isSymbol(size)
                || size.definingOp()
                        .map(op -> op.opName().equals("affine.apply")
                                && operands(op).allMatch(Loops::isDimension))
                        .orElseGet(() -> owner(size)
                                .filter(loop -> loop.opName().startsWith("affine."))
                                .isPresent());
    }

    private static boolean isSymbol(Value value) {
        return Types.find(value).orElse(Type.index).equals(Type.index)
                && (isAtTop(value)
                        || value.definingOp()
                                .filter(op -> op.opName().endsWith(".dim")
                                        ? op.opOperands().getOrDefault("source", List.of()).stream()
                                                .allMatch(Loops::isAtTop)
                                        : PURE.matcher(op.opName()).matches()
                                                && operands(op).allMatch(Loops::isSymbol))
                                .isPresent());
    }

    private static boolean isAtTop(Value value) {
        return owner(value)
                .map(op -> op.fields.isolated || op.opName().equals("gpu.launch"))
                .orElse(true);
    }

    private static Optional<Op<?>> owner(Value value) {
        return Optional.ofNullable(value.region).flatMap(Region::owner);
    }

    private static Stream<Value> operands(Op<?> op) {
        return op.opOperands().values().stream().flatMap(List::stream);
    }
}
