/** Raw calls into the native library. Nothing outside this module may use them. */
@NullMarked
package dev.kiln.mlir.internal;

import org.jspecify.annotations.NullMarked;
