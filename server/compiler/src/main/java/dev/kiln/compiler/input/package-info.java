/** Turns a request's program into a module that is known to be valid and supported. */
@NullMarked
package dev.kiln.compiler.input;

import org.jspecify.annotations.NullMarked;
