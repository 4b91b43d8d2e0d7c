/** Starts the packaged server, and has what the demo, the conformance suite and the doctor share. */
@NullMarked
package dev.kiln.testing;

import org.jspecify.annotations.NullMarked;
