package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.either;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.analysis.Overlap;
import dev.kiln.compiler.contraction.Axes;
import dev.kiln.compiler.contraction.Product;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.compiler.parallel.Jam;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** Offers the tiled kernels that a matrix product's types and the chip allow. */
public final class MatrixProducts {
    /** With fewer rows, columns or terms, most of a tile would be padding. */
    private static final int MIN_SIDE = 16;

    /** But a matrix with such a side costs more to read once for each of a few vectors, which a static number of them avoids. */
    private static final int LONG_SIDE = 1024;

    /** A tile is one block's work, so a few long sums that cannot be split do better where threads share each. */
    private static final int FEW_SUMS = 4096;

    /** More than any GPU has. */
    private static final int MANY_MULTIPROCESSORS = 256;

    private final Group group;
    private final Product product;
    private final Operands operands;
    private final Axes axes;
    private final Value sums;

    private MatrixProducts(Group group, Product product, Emitter host) {
        this.group = group;
        this.product = product;
        operands = Operands.of(host, group.unit(), "", product);
        axes = operands.axes();
        sums = host.multiply(
                axes.batch().count(),
                host.multiply(axes.rows().count(), axes.columns().count()));
    }

    public static List<Variant> variants(Group group, Emitter host) {
        return Product.of(group.loop())
                .map(product -> new MatrixProducts(group, product, host).variants(host))
                .orElse(List.of());
    }

    private List<Variant> variants(Emitter host) {
        Value tiled = suitsTiles(host);
        if (!Numbers.known(tiled).orElse(true)) {
            return List.of();
        }
        Value whole = either(
                host, atLeast(host, sums, FEW_SUMS), less(host, axes.depth().count(), SplitK.MIN_DEPTH));
        Value multiprocessors = multiprocessors(host);
        List<TileKernel> kernels = TileKernel.all(host, operands, multiprocessors);
        // Static sizes then need one tile size, which suits most of the chip's GPUs.
        Value expected = group.multiprocessors()
                .filter(_ -> Constants.integer(sums).isPresent()
                        && group.unit().tuning().multiprocessors().isEmpty())
                .map(usual -> host.index(usual))
                .orElse(multiprocessors);
        var variants = new ArrayList<>(SplitK.variants(group, operands, kernels, host));
        for (TileKernel kernel : kernels) {
            variants.add(new Variant(_ -> kernel.suits(), at -> kernel.launch().accept(at, operands))
                    .usuallyWhen(at -> kernel.isLarge() ? all(at, whole, fills(at, expected, kernel)) : whole));
        }
        return variants.stream().map(variant -> variant.when(_ -> tiled)).toList();
    }

    private Value suitsTiles(Emitter host) {
        Value shorter = host.min(axes.rows().count(), axes.columns().count());
        Value hasFewVectors = all(
                host,
                atLeast(host, shorter, Constants.integer(shorter).isPresent() ? Jam.MAX_VECTORS + 1 : 2),
                atLeast(host, host.max(axes.rows().count(), axes.columns().count()), LONG_SIDE));
        return all(
                host,
                atLeast(host, axes.depth().count(), MIN_SIDE),
                either(host, atLeast(host, shorter, MIN_SIDE), hasFewVectors),
                less(
                        host,
                        host.max(
                                host.max(axes.rows().count(), axes.columns().count()),
                                axes.depth().count()),
                        Numbers.MAX_COUNT),
                atLeast(host, axes.batch().count(), 1),
                less(host, axes.batch().count(), Numbers.MAX_COUNT),
                less(host, sums, Numbers.MAX_COUNT * MIN_SIDE * MIN_SIDE),
                Overlap.none(host, operands.epilogue().overlaps(group.aliasing())));
    }

    private Value multiprocessors(Emitter host) {
        OptionalInt assumed = group.unit().tuning().multiprocessors();
        if (assumed.isPresent()) {
            return host.index(assumed.getAsInt());
        }
        int site = group.unit().addSite(product.loop().op(), "");
        return Numbers.cast(
                host, RuntimeCalls.emit(host, RuntimeCall.RUNTIME_CALL_MULTIPROCESSORS, site, List.of()), "index");
    }

    /** Whether the kernel's tiles would be more than half full, and keep three quarters of the device busy. */
    private Value fills(Emitter host, Value multiprocessors, TileKernel kernel) {
        long least = 3L * kernel.height() * kernel.width() / 4;
        return all(
                host,
                atLeast(host, axes.rows().count(), kernel.height() / 2 + 1),
                atLeast(host, axes.columns().count(), kernel.width() / 2 + 1),
                atLeast(host, sums, least),
                either(
                        host,
                        atLeast(host, sums, least * MANY_MULTIPROCESSORS),
                        atLeast(host, sums, times(host, multiprocessors, least))));
    }
}
