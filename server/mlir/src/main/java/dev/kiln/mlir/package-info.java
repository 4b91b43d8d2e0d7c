/** MLIR's IR as Java objects. Every handle belongs to a {@link dev.kiln.mlir.Scope}, and throws once that is closed. */
@NullMarked
package dev.kiln.mlir;

import org.jspecify.annotations.NullMarked;
