/** Writes the SDK's {@code dev.kiln.sdk.dialect} packages from the op catalog, when Kiln is built. */
@NullMarked
package dev.kiln.internal.sdkgen;

import org.jspecify.annotations.NullMarked;
