/**
 * Builds MLIR programs, and compiles and runs them on a Kiln server.
 *
 * <p>A {@link dev.kiln.sdk.ModuleBuilder} makes a {@link dev.kiln.sdk.Program} from the ops in {@code
 * dev.kiln.sdk.dialect.*}, and a {@link dev.kiln.sdk.KilnClient} runs it on {@link dev.kiln.sdk.Tensor}s. Builders, ops,
 * blocks and values belong to one thread; everything else may be shared. No method takes null.
 */
@NullMarked
package dev.kiln.sdk;

import org.jspecify.annotations.NullMarked;
