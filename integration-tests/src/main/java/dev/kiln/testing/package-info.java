/** Starts the packaged server, and runs the demo and the conformance suite against it. */
@NullMarked
package dev.kiln.testing;

import org.jspecify.annotations.NullMarked;
