/**
 * What the generators of sums of products share: the reading of a loop as a product, its operands' way from global memory to
 * the tensor cores, and its epilogue.
 */
@NullMarked
package dev.kiln.compiler.contraction;

import org.jspecify.annotations.NullMarked;
