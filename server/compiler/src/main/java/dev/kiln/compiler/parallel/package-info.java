/** Turns the host's parallel loops into kernels and their launches. */
@NullMarked
package dev.kiln.compiler.parallel;

import org.jspecify.annotations.NullMarked;
