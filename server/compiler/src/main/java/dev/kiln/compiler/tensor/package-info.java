/** Takes programs on tensors to programs on memrefs. */
@NullMarked
package dev.kiln.compiler.tensor;

import org.jspecify.annotations.NullMarked;
