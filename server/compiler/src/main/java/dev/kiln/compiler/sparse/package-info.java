/** Sparse tensors, and the gpu dialect's sparse ops: their checks, their kernels and their runtime calls. */
@NullMarked
package dev.kiln.compiler.sparse;

import org.jspecify.annotations.NullMarked;
