/** Starts child processes, keeps them warm, hands them work and replaces them. */
@NullMarked
package dev.kiln.engine.pool;

import org.jspecify.annotations.NullMarked;
