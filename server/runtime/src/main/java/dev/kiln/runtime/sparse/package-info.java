/** Sparse matrices' handles and their products, on any device. */
@NullMarked
package dev.kiln.runtime.sparse;

import org.jspecify.annotations.NullMarked;
