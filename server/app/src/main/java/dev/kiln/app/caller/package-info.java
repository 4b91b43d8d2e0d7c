/** Who calls, and what each caller holds. */
@NullMarked
package dev.kiln.app.caller;

import org.jspecify.annotations.NullMarked;
