package dev.kiln.compiler.matmul;

import dev.kiln.compiler.contraction.Axes;
import dev.kiln.compiler.contraction.Epilogue;
import dev.kiln.compiler.contraction.Product;
import dev.kiln.compiler.contraction.Tiles;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.parallel.Columns;
import dev.kiln.compiler.parallel.GridMapping;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Cuts the sums of a product that has few tiles into equal parts, which a tiled kernel computes as a batch of products. A
 * second kernel adds the parts and the few terms that are left over, in a fixed order, and does the epilogue.
 */
final class SplitK {
    /** One block is done with a shorter sum by the time that a second launch would start. */
    static final int MIN_DEPTH = 4096;

    /** From here on it is worth a trial. */
    private static final int MIN_TIMED_DEPTH = 1024;

    /** One K tile of the deepest kernel. */
    private static final int MIN_PART = 64;

    /** Parts start at multiples of this, so that they are aligned if the whole is. */
    private static final int GRAIN = Layouts.WIDEST_BYTES;

    private final Group group;
    private final Product product;
    private final Axes axes;
    private final Epilogue epilogue;
    private final Value partLength;
    private final Value parts;

    private SplitK(Group group, Operands operands, Value tiles, int multiprocessors, Emitter host) {
        this.group = group;
        product = operands.product();
        axes = operands.axes();
        epilogue = operands.epilogue();
        Value wanted = host.divideUp(host.index(multiprocessors), tiles);
        Value longest = host.max(
                Numbers.times(host, Numbers.over(host, host.divide(axes.depth().count(), wanted), GRAIN), GRAIN),
                host.index(MIN_PART));
        partLength = Constants.integer(longest)
                .flatMap(most ->
                        divisorNear(Constants.integer(axes.depth().count()).orElseThrow(), most))
                .map(host::index)
                .orElse(longest);
        parts = host.divide(axes.depth().count(), partLength);
    }

    /** A length that leaves no terms over, unless that would more than double the parts. */
    private static Optional<Long> divisorNear(long depth, long most) {
        return LongStream.iterate(most, length -> length >= Math.max(most / 2, MIN_PART), length -> length - GRAIN)
                .filter(length -> depth % length == 0)
                .boxed()
                .findFirst();
    }

    /** With dynamic sizes, which seldom turn out to need it, only the fastest of the small kernels is compiled for it. */
    static List<Variant> variants(Group group, Operands operands, List<TileKernel> kernels, Emitter host) {
        Product product = operands.product();
        boolean isStatic = product.loop().isStatic()
                && Constants.integer(operands.axes().depth().count()).isPresent();
        return group.multiprocessors().filter(_ -> product.hasPlainMatrices()).stream()
                .flatMap(multiprocessors -> kernels.stream()
                        .filter(kernel -> !kernel.isLarge())
                        .limit(isStatic ? kernels.size() : 1)
                        .map(kernel -> variant(group, operands, kernel, multiprocessors, host)))
                .toList();
    }

    /** Each of a batch's products takes a launch, so there must be few. */
    private static Variant variant(
            Group group, Operands operands, TileKernel kernel, int multiprocessors, Emitter host) {
        Axes axes = operands.axes();
        var tiles = new Tiles(axes, kernel.height(), kernel.width());
        Value pays = Numbers.all(
                host,
                Numbers.less(host, tiles.count(host), multiprocessors / 2 + 1),
                Numbers.atLeast(
                        host,
                        axes.depth().count(),
                        Numbers.times(host, axes.batch().count(), MIN_DEPTH)));
        Value mayPay = Numbers.all(
                host,
                kernel.suits(),
                Numbers.less(host, tiles.count(host), multiprocessors),
                Numbers.atLeast(
                        host,
                        axes.depth().count(),
                        Numbers.times(host, axes.batch().count(), MIN_TIMED_DEPTH)));
        return new Variant(
                _ -> mayPay,
                _ -> pays,
                at -> new SplitK(group, operands, tiles.ofOneProduct(at), multiprocessors, at).launch(at, kernel));
    }

    private void launch(Emitter host, TileKernel kernel) {
        Value partials = host.allocate(
                List.of(
                        axes.batch().count(),
                        parts,
                        axes.rows().count(),
                        axes.columns().count()),
                product.sumType());
        BiConsumer<Emitter, Value> multiply = (at, batch) -> {
            ParallelLoop stage = firstStage(at, batch, partials);
            kernel.launch()
                    .accept(
                            at,
                            Operands.of(
                                    at,
                                    group.unit(),
                                    "_parts",
                                    Product.of(stage).orElseThrow()));
            stage.op().erase();
        };
        if (!product.batch().isEmpty()) {
            host.repeat(axes.batch().count(), multiply);
        } else {
            multiply.accept(host, host.index(0));
        }
        group.with(secondStage(host, partials)).generate(List.of(Columns::variants, GridMapping::variants));
        host.free(partials);
    }

    private ParallelLoop firstStage(Emitter host, Value batch, Value partials) {
        List<Range> ranges = Stream.of(
                        parts, axes.rows().count(), axes.columns().count())
                .map(count -> Range.upTo(host, count))
                .toList();
        List<Range> depth = List.of(Range.upTo(host, partLength));
        return ParallelLoop.emit(host, ranges, (at, place) -> {
            Mapping iteration = axes.at(at, batch, place.get(1), place.get(2));
            Value first = at.multiply(place.getFirst(), partLength);
            Value sum = sum(at, depth, (body, deep) -> term(body, iteration, body.add(first, deep)));
            at.store(sum, partials, List.of(batch, place.get(0), place.get(1), place.get(2)));
        });
    }

    private ParallelLoop secondStage(Emitter host, Value partials) {
        Value covered = host.multiply(parts, partLength);
        Value left = host.subtract(axes.depth().count(), covered);
        List<Range> all = List.of(Range.upTo(host, host.add(parts, left)));
        List<Range> ranges = Stream.of(axes.batch(), axes.rows(), axes.columns())
                .map(axis -> Range.upTo(host, axis.count()))
                .toList();
        return ParallelLoop.emit(host, ranges, (at, place) -> {
            Mapping iteration = axes.at(at, place.get(0), place.get(1), place.get(2));
            Value sum = sum(
                    at,
                    all,
                    (body, number) -> Numbers.choose(
                                    body,
                                    Constants.is(left, 0)
                                            ? Numbers.truth(body, true)
                                            : Numbers.less(body, number, parts),
                                    List.of(product.sumType()),
                                    part -> List.of(part.load(
                                            partials, List.of(place.get(0), number, place.get(1), place.get(2)))),
                                    rest -> List.of(
                                            term(rest, iteration, rest.add(covered, rest.subtract(number, parts)))))
                            .getFirst());
            epilogue.emitOne(at, iteration, sum);
        });
    }

    private Value sum(Emitter at, List<Range> range, BiFunction<Emitter, Value, Value> term) {
        Reduction addition = Reduction.sum(product.sumType());
        return ParallelLoop.emit(
                        at,
                        range,
                        List.of(addition),
                        List.of(addition.identity(at, product.sumType())),
                        (body, index) -> List.of(term.apply(body, index.getFirst())))
                .op()
                .result();
    }

    private Value term(Emitter at, Mapping iteration, Value deep) {
        Mapping values = iteration.branch().put(product.nest().sum().indices().getFirst(), deep);
        List<Value> operands = Stream.of(product.left(), product.right())
                .map(term -> values.compute(term.value(), product.loop().op(), at))
                .map(operand -> at.convert(Arith.EXTF, operand, product.sumType()))
                .toList();
        return at.binary(
                product.sumType().isFloat() ? Arith.MULF : Arith.MULI, operands.getFirst(), operands.getLast());
    }
}
