/** Converts between a module and the three forms that a program takes in the API. */
@NullMarked
package dev.kiln.compiler.program;

import org.jspecify.annotations.NullMarked;
