/** The front's entry point. The front loads no native code: its children do. */
@NullMarked
package dev.kiln.app;

import org.jspecify.annotations.NullMarked;
