/** LLVM's modules, back ends and JIT linker as Java objects. */
@NullMarked
package dev.kiln.mlir.llvm;

import org.jspecify.annotations.NullMarked;
