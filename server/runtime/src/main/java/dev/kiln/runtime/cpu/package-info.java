/** The CPU device, which runs a GPU's kernels on one host thread. */
@NullMarked
package dev.kiln.runtime.cpu;

import org.jspecify.annotations.NullMarked;
