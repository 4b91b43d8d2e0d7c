/** Proves the iterations of sequential loops independent, for the option {@code parallelize}. */
@NullMarked
package dev.kiln.compiler.dependence;

import org.jspecify.annotations.NullMarked;
