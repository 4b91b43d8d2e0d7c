/** The programs of {@code examples/programs}, written with the SDK, and the demo that runs them. */
@NullMarked
package dev.kiln.examples;

import org.jspecify.annotations.NullMarked;
