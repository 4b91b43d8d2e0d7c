/** Calls an executable's host function, and serves what it asks of the device. */
@NullMarked
package dev.kiln.runtime;

import org.jspecify.annotations.NullMarked;
