/** Reads MLIR's TableGen files into the op catalog, when Kiln is built. */
@NullMarked
package dev.kiln.internal.catalog.generator;

import org.jspecify.annotations.NullMarked;
