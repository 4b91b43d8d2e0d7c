package dev.kiln.compiler.matmul;

import dev.kiln.compiler.contraction.Axes;
import dev.kiln.compiler.contraction.Epilogue;
import dev.kiln.compiler.contraction.Factor;
import dev.kiln.compiler.contraction.Operand;
import dev.kiln.compiler.contraction.Product;
import dev.kiln.compiler.contraction.Tiles;
import dev.kiln.compiler.contraction.Wgmma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.internal.Chips.Chip;
import dev.kiln.mlir.Value;
import java.util.List;

/**
 * What all the kernels of one product are made from.
 *
 * @param factors the left and the right one, or none if the chip's tensor cores cannot do it
 */
record Operands(
        Unit unit,
        String suffix,
        Product product,
        Axes axes,
        Operand left,
        Operand right,
        List<Factor> factors,
        Epilogue epilogue) {
    /** The {@code suffix} ends the names of the kernels. */
    static Operands of(Emitter host, Unit unit, String suffix, Product product) {
        var axes = product.axes(host);
        boolean allowsTf32 = unit.request().options().getTf32();
        return new Operands(
                unit,
                suffix,
                product,
                axes,
                Operand.of(host, product.indices(), product.left(), axes.batch(), axes.rows(), axes.depth()),
                Operand.of(host, product.indices(), product.right(), axes.batch(), axes.columns(), axes.depth()),
                unit.tuning()
                        .chip()
                        .flatMap(chip -> Factor.of(product, chip.generation(), allowsTf32))
                        .orElse(List.of()),
                new Epilogue(product.nest(), axes));
    }

    List<Operand> both() {
        return List.of(left, right);
    }

    /** For a product that has factors. */
    Chip chip() {
        return unit.tuning().chip().orElseThrow();
    }

    /** Those of an element on tensor cores. */
    int bytes() {
        return factors.getFirst().kind().bytes();
    }

    boolean suitsWgmma() {
        return chip().name().equals(Wgmma.CHIP)
                && Wgmma.takes(factors.getFirst(), left)
                && Wgmma.takes(factors.getLast(), right);
    }

    /** An empty kernel, of which a multiprocessor should have room for {@code blocks} at once. */
    NewKernel newKernel(String kind, Tiles tiles, int threads, int blocks) {
        var kernel = new NewKernel(unit, product.loop().op(), "_" + kind + "_" + tiles + suffix, threads);
        kernel.fit(blocks);
        left.explain(kernel, "the left operand's", "rows");
        right.explain(kernel, "the right operand's", "columns");
        kernel.explain(axes.depth().count(), "the number of terms in each sum");
        kernel.explain(axes.batch().count(), "the number of products");
        return kernel;
    }

    /** The number of K tiles of this depth, in i32. */
    Value kTiles(Emitter at, int depth) {
        return Numbers.narrow(at, at.divideUp(axes.depth().count(), at.index(depth)));
    }
}
