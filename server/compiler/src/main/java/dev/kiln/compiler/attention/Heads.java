package dev.kiln.compiler.attention;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;

import dev.kiln.compiler.analysis.Footprint;
import dev.kiln.compiler.analysis.Overlap;
import dev.kiln.compiler.contraction.Axes;
import dev.kiln.compiler.contraction.Epilogue;
import dev.kiln.compiler.contraction.Factor;
import dev.kiln.compiler.contraction.Feed;
import dev.kiln.compiler.contraction.Operand;
import dev.kiln.compiler.contraction.Product;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.internal.Chips.Chip;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What an attention's kernels are made from, in the host's values.
 *
 * @param scores the axes of the first product, whose columns are the keys
 * @param output those of the second, whose sum runs over the keys
 * @param isAligned whether the queries, keys and values lie as their routes need
 */
record Heads(
        Group group,
        Attention attention,
        Axes scores,
        Axes output,
        Feed.Route queries,
        Feed.Route keys,
        Feed.Route values,
        Value isAligned) {
    /** The largest head that has room in the 64 KiB of shared memory of sm_75. */
    private static final int MAX_HEAD_ON_TURING = 128;

    private static final int FIRST_AFTER_TURING = 80;

    /** Empty if the chip cannot run them. */
    static Optional<Heads> of(Group group, Attention attention, Emitter host) {
        int generation = group.unit().tuning().chip().orElseThrow().generation();
        Product product = attention.scores();
        Axes scores = product.axes(host);
        Axes output =
                Axes.of(host, attention.output(), attention.batch(), attention.rows(), List.of(attention.column()));
        List<Feed.Route> routes = Stream.of(
                        Operand.of(
                                host, product.indices(), product.left(), scores.batch(), scores.rows(), scores.depth()),
                        Operand.of(
                                host,
                                product.indices(),
                                product.right(),
                                scores.batch(),
                                scores.columns(),
                                scores.depth()),
                        Operand.of(
                                host,
                                attention.output().indices(),
                                attention.values(),
                                output.batch(),
                                output.columns(),
                                output.depth()))
                .map(operand -> new Feed.Route(
                        operand,
                        Factor.exact(operand.indices(), operand.term()).orElseThrow(),
                        Layouts.WIDEST_BYTES / Short.BYTES,
                        generation))
                .toList();
        Value isAligned = Numbers.all(
                host, routes.stream().map(route -> route.suits(host)).toList());
        return Optional.of(new Heads(
                        group, attention, scores, output, routes.get(0), routes.get(1), routes.get(2), isAligned))
                .filter(heads -> Numbers.mayHold(isAligned)
                        && routes.stream()
                                .allMatch(route -> route.factor().kind().isOn(generation))
                        && (!heads.isOnTuring() || heads.widest() <= MAX_HEAD_ON_TURING));
    }

    Chip chip() {
        return group.unit().tuning().chip().orElseThrow();
    }

    boolean isOnTuring() {
        return chip().generation() < FIRST_AFTER_TURING;
    }

    List<Feed.Route> routes() {
        return List.of(queries, keys, values);
    }

    /** The elements of a query or a key. */
    int keySize() {
        return Constants.integer(scores.depth().count()).orElseThrow().intValue();
    }

    int valueSize() {
        return Constants.integer(output.columns().count()).orElseThrow().intValue();
    }

    int widest() {
        return Math.max(keySize(), valueSize());
    }

    /** How many keys there are. */
    Value length() {
        return scores.columns().count();
    }

    Epilogue epilogue() {
        return new Epilogue(attention.output(), output);
    }

    /** Whether the kernels can count all that there is, and the result lies apart from what is read. */
    Value suits(Emitter host) {
        var conditions = new ArrayList<>(List.of(isAligned));
        for (Value count : List.of(output.batch().count(), output.rows().count(), length())) {
            conditions.add(all(host, atLeast(host, count, 1), less(host, count, Numbers.MAX_COUNT)));
        }
        conditions.add(
                less(host, host.multiply(output.batch().count(), output.rows().count()), Numbers.MAX_COUNT));
        var overlaps = new LinkedHashSet<>(epilogue().overlaps(group.aliasing()));
        overlaps.addAll(group.aliasing()
                .overlaps(
                        Footprint.of(group.loop().op()).writes(),
                        Footprint.of(attention.scores().loop().op()).reads()));
        conditions.add(Overlap.none(host, overlaps));
        return Numbers.all(host, conditions);
    }
}
