/** The CUDA device. Only this package uses JCuda. */
@NullMarked
package dev.kiln.runtime.cuda;

import org.jspecify.annotations.NullMarked;
