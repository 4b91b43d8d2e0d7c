/** Passes that replace an op by simpler ones, alike on the host and in kernels. */
@NullMarked
package dev.kiln.compiler.rewrite;

import org.jspecify.annotations.NullMarked;
