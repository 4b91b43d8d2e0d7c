/** An engine in its client's JVM. */
@NullMarked
package dev.kiln.engine.embedded;

import org.jspecify.annotations.NullMarked;
