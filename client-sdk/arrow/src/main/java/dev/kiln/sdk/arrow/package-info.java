/**
 * Apache Arrow in Kiln. A {@link dev.kiln.sdk.arrow.DeviceTable} holds a record batch in a workspace, and a {@link
 * dev.kiln.sdk.arrow.Table} is the same batch as a program's arguments.
 */
@NullMarked
package dev.kiln.sdk.arrow;

import org.jspecify.annotations.NullMarked;
