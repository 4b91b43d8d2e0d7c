/** {@code kiln doctor} and {@code kiln conformance}: checks of a node, each with a line of its own as soon as it ends. */
@NullMarked
package dev.kiln.doctor;

import org.jspecify.annotations.NullMarked;
