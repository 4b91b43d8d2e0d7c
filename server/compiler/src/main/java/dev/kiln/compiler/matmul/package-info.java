/**
 * Finds the parallel loops that multiply matrices, and gives them tiled kernels. {@link
 * dev.kiln.compiler.matmul.MatrixProducts} is the pass.
 */
@NullMarked
package dev.kiln.compiler.matmul;

import org.jspecify.annotations.NullMarked;
