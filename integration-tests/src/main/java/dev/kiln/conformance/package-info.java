/**
 * What every device must do, checked through the SDK against plain Java. These are main sources so that the bundle can
 * run them on a GPU node. Expectations come from the documented behaviour, never from what the compiler emits.
 */
@NullMarked
package dev.kiln.conformance;

import org.jspecify.annotations.NullMarked;
