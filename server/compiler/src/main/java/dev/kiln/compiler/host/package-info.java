/** Lowers host functions to an object file that calls Kiln's runtime. */
@NullMarked
package dev.kiln.compiler.host;

import org.jspecify.annotations.NullMarked;
