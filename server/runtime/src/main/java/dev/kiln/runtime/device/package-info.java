/** What the runtime needs of a device, and the parts that devices share. */
@NullMarked
package dev.kiln.runtime.device;

import org.jspecify.annotations.NullMarked;
