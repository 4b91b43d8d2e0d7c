/** Random valid programs, each compared with what stock MLIR makes of it. */
@NullMarked
package dev.kiln.differential;

import org.jspecify.annotations.NullMarked;
