package dev.kiln.examples;

import static dev.kiln.sdk.Type.index;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;

/** Four threads write their ids: the smallest use of {@code gpu.thread_id} and {@code gpu.launch_func}. */
public final class ThreadIds {
    private ThreadIds() {}

    /** {@code main(ids: memref<4xindex>)}. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        Symbol ids = module.kernel("ids", k -> {
            Value out = k.addArgument(memref(index, 4));
            Value thread = k.add(Gpu.threadId().dimension(Dimension.X).upperBound(4));
            k.store(thread, out, thread);
        });
        module.function("main", f -> {
            Value out = f.addArgument(memref(index, 4));
            f.add(Gpu.launchFunc().kernel(ids).grid(1).block(4).kernelOperands(out));
        });
        return module.build();
    }
}
