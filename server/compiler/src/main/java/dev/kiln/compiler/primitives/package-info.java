/**
 * Lowers the ops of the kiln dialect. Scans, compactions, sorts, groupings and joins become kernels that hold the program's own
 * regions; the others become plain loops and arithmetic.
 */
@NullMarked
package dev.kiln.compiler.primitives;

import org.jspecify.annotations.NullMarked;
