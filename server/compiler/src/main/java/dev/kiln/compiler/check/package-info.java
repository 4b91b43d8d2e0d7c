/** Finds out whether a module is valid, and whether Kiln can compile it. */
@NullMarked
package dev.kiln.compiler.check;

import org.jspecify.annotations.NullMarked;
