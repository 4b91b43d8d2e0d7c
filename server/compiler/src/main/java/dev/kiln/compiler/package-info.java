/** The compiler. {@link dev.kiln.compiler.Compiler} lists its stages; the packages below hold them. */
@NullMarked
package dev.kiln.compiler;

import org.jspecify.annotations.NullMarked;
