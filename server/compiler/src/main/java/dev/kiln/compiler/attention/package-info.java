/**
 * Makes one kernel of a product, a softmax and a second product. {@link dev.kiln.compiler.attention.FuseAttention} is the pass.
 */
@NullMarked
package dev.kiln.compiler.attention;

import org.jspecify.annotations.NullMarked;
