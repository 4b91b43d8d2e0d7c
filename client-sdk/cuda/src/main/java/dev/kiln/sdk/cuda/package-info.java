/** Runs a compiled program through JCuda, in the caller's own context, on its own buffers and stream. Start at {@link dev.kiln.sdk.cuda.CudaProgram}. */
@NullMarked
package dev.kiln.sdk.cuda;

import org.jspecify.annotations.NullMarked;
