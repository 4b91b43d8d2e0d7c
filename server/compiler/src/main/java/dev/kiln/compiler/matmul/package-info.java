/** The generator of matrix products and convolutions: which tiled kernels there are, and when each is used. */
@NullMarked
package dev.kiln.compiler.matmul;

import org.jspecify.annotations.NullMarked;
