/** Lowers each gpu.module to PTX, or to an object file for the CPU device. */
@NullMarked
package dev.kiln.compiler.device;

import org.jspecify.annotations.NullMarked;
