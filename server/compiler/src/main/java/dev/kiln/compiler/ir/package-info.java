/** What all stages share: the state of a compilation, and ways to build and to query IR. */
@NullMarked
package dev.kiln.compiler.ir;

import org.jspecify.annotations.NullMarked;
