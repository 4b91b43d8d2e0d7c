/** Who calls, and what each caller holds. */
@NullMarked
package dev.kiln.engine.caller;

import org.jspecify.annotations.NullMarked;
