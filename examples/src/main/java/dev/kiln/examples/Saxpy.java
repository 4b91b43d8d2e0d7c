package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.CmpIPredicate;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;

/** y = a x + y, by a kernel with one thread for each element. */
public final class Saxpy {
    private Saxpy() {}

    /** {@code main(a: f32, x: memref<?xf32>, y: memref<?xf32>)}. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        Type floats = memref(f32, DYNAMIC);
        Symbol saxpy = module.kernel("saxpy", k -> {
            Value a = k.addArgument(f32);
            Value x = k.addArgument(floats);
            Value y = k.addArgument(floats);
            Value first = k.add(Arith.muli(k.add(Gpu.blockId(Dimension.X)), k.add(Gpu.blockDim(Dimension.X))));
            Value i = k.add(Arith.addi(first, k.add(Gpu.threadId(Dimension.X))));
            k.ifThen(k.add(Arith.cmpi(CmpIPredicate.ULT, i, k.dim(x, 0))), then -> {
                Value product = then.add(Arith.mulf(a, then.load(x, i)));
                then.store(then.add(Arith.addf(product, then.load(y, i))), y, i);
            });
        });
        module.function("main", f -> {
            Value a = f.addArgument(f32);
            Value x = f.addArgument(floats);
            Value y = f.addArgument(floats);
            Value blocks = f.add(Arith.ceildivui(f.dim(x, 0), f.index(256)));
            f.add(Gpu.launchFunc().kernel(saxpy).grid(blocks).block(256).kernelOperands(a, x, y));
        });
        return module.build();
    }
}
