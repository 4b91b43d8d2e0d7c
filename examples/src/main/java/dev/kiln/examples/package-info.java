/**
 * Programs written with the SDK: the {@link dev.kiln.examples.Sample}s that the demo runs, which {@code
 * examples/programs} has as MLIR and JSON too, and larger ones to copy.
 */
@NullMarked
package dev.kiln.examples;

import org.jspecify.annotations.NullMarked;
