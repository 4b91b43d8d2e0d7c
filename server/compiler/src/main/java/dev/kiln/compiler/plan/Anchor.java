package dev.kiln.compiler.plan;

import dev.kiln.compiler.analysis.Reducer;
import dev.kiln.compiler.contraction.Factor;
import dev.kiln.compiler.contraction.Product;
import dev.kiln.compiler.ir.ParallelLoop;

/** What in a nest decides its generator. Fusion may not make that an earlier one of these. */
enum Anchor {
    NONE,
    REDUCTION,
    PRODUCT,
    TENSOR_CORE_PRODUCT;

    static Anchor of(ParallelLoop loop) {
        return Product.of(loop)
                .map(product ->
                        Factor.of(product, Integer.MAX_VALUE, false).isPresent() ? TENSOR_CORE_PRODUCT : PRODUCT)
                .orElseGet(() -> Reducer.of(loop).isPresent() ? REDUCTION : NONE);
    }

    boolean isProduct() {
        return compareTo(PRODUCT) >= 0;
    }
}
