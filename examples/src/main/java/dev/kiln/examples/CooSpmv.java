package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.gpu.Gpu;

/** y += A x for a sparse A whose entries come in any order: {@code gpu.create_coo} and {@code gpu.spmv}. */
public final class CooSpmv {
    private CooSpmv() {}

    /** {@code main(rowIdxs: memref<?xi32>, colIdxs: memref<?xi32>, values, x, y: memref<?xf32>)}. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> {
            Value rowIdxs = f.addArgument(memref(i32, DYNAMIC));
            Value colIdxs = f.addArgument(memref(i32, DYNAMIC));
            Value values = f.addArgument(memref(f32, DYNAMIC));
            Value x = f.addArgument(memref(f32, DYNAMIC));
            Value y = f.addArgument(memref(f32, DYNAMIC));
            Value rows = f.dim(y, 0);
            Value cols = f.dim(x, 0);

            // No op here asks for an async token, so each finishes before the next starts.
            Value a = f.add(Gpu.createCoo()
                            .rows(rows)
                            .cols(cols)
                            .nnz(f.dim(values, 0))
                            .rowIdxs(rowIdxs)
                            .colIdxs(colIdxs)
                            .values(values))
                    .spmat();
            Value denseX = f.add(Gpu.createDnTensor(x).dims(cols)).dnTensor();
            Value denseY = f.add(Gpu.createDnTensor(y).dims(rows)).dnTensor();
            Value size = f.add(Gpu.spmvBufferSize()
                            .computeType(f32)
                            .spmatA(a)
                            .dnX(denseX)
                            .dnY(denseY))
                    .bufferSz();
            Value buffer = f.add(Gpu.alloc(memref(Type.i8, DYNAMIC)).dynamicSizes(size))
                    .memref();
            f.add(Gpu.spmv().computeType(f32).spmatA(a).dnX(denseX).dnY(denseY).buffer(buffer));

            f.add(Gpu.destroySpMat(a));
            f.add(Gpu.destroyDnTensor(denseX));
            f.add(Gpu.destroyDnTensor(denseY));
            f.add(Gpu.dealloc(buffer));
        });
        return module.build();
    }
}
