/** The definitions of MLIR's ops, which the build reads from TableGen. Not API: it may change in any release. */
@NullMarked
package dev.kiln.internal.catalog;

import org.jspecify.annotations.NullMarked;
