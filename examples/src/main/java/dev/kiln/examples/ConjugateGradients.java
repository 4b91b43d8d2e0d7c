package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f64;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.gpu.Gpu;
import java.util.Arrays;
import java.util.List;

/**
 * Solves A x = b for a sparse, symmetric, positive definite A, in a workspace. The matrix is uploaded once, and the vectors
 * stay on the device. A step sends two numbers and gets one back, from which Java decides whether to go on.
 */
public final class ConjugateGradients implements AutoCloseable {
    /**
     * The outcome of a solve.
     *
     * @param residual the length of b - A x over that of b, as the method has tracked it
     * @param transferredBytes what all steps together copied between the server's host and its device
     */
    public record Solution(Tensor x, int steps, double residual, long transferredBytes) {}

    private static final Type INDICES = memref(i32, DYNAMIC);
    private static final Type REALS = memref(f64, DYNAMIC);

    private final Workspace gpu;
    private final Call step;
    private final DeviceBuffer rows;
    private final DeviceBuffer columns;
    private final DeviceBuffer values;

    /** Uploads A, as its entries in any order. */
    public ConjugateGradients(KilnClient kiln, Workspace gpu, int[] rows, int[] columns, double[] values) {
        this.gpu = gpu;
        this.step = Call.forArtifact(kiln.compile(program()).getArtifactId());
        this.rows = gpu.upload(Tensor.of(rows));
        this.columns = gpu.upload(Tensor.of(columns));
        this.values = gpu.upload(Tensor.of(values));
    }

    /** Steps from x = 0 until the residual is within the tolerance, or the steps are used up. */
    public Solution solve(double[] b, double tolerance, int maxSteps) {
        double bb = Arrays.stream(b).map(each -> each * each).sum();
        try (DeviceBuffer x = gpu.allocate(f64, b.length);
                DeviceBuffer r = gpu.upload(Tensor.of(b));
                DeviceBuffer p = gpu.allocate(f64, b.length);
                DeviceBuffer ap = gpu.allocate(f64, b.length)) {
            double rr = bb;
            double beta = 0;
            int steps = 0;
            long transferred = 0;
            for (; steps < maxSteps && rr > tolerance * tolerance * bb; steps++) {
                RunResult result = gpu.run(step.withArguments(
                        rows, columns, values, x, r, p, ap, Tensor.scalar(f64, rr), Tensor.scalar(f64, beta)));
                beta = result.result(0).toDouble() / rr;
                rr = result.result(0).toDouble();
                transferred += result.transferredBytes();
            }
            return new Solution(x.download(), steps, bb == 0 ? 0 : Math.sqrt(rr / bb), transferred);
        }
    }

    /** Frees the matrix. */
    @Override
    public void close() {
        rows.close();
        columns.close();
        values.close();
    }

    /** One step: {@code main(rows, columns, values, x, r, p, ap, rr: f64, beta: f64) -> f64}, which returns the new r . r. */
    public static Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(f64), f -> {
            Value rows = f.addArgument(INDICES);
            Value columns = f.addArgument(INDICES);
            Value values = f.addArgument(REALS);
            Value x = f.addArgument(REALS);
            Value r = f.addArgument(REALS);
            Value p = f.addArgument(REALS);
            Value ap = f.addArgument(REALS);
            Value rr = f.addArgument(f64);
            Value beta = f.addArgument(f64);
            Value n = f.dim(x, 0);

            f.parallel(n, (at, i) -> {
                at.store(plusScaled(at, at.load(r, i), beta, at.load(p, i)), p, i);
                at.store(at.constant(f64, 0.0), ap, i);
            });
            addProduct(f, rows, columns, values, p, ap);
            Value alpha = f.add(Arith.divf(rr, dot(f, p, ap)));
            Value minusAlpha = f.add(Arith.negf(alpha));
            f.parallel(n, (at, i) -> {
                at.store(plusScaled(at, at.load(x, i), alpha, at.load(p, i)), x, i);
                at.store(plusScaled(at, at.load(r, i), minusAlpha, at.load(ap, i)), r, i);
            });
            f.returns(dot(f, r, r));
        });
        return module.build();
    }

    private static Value plusScaled(Block at, Value a, Value scale, Value b) {
        return at.add(Arith.addf(a, at.add(Arith.mulf(scale, b))));
    }

    private static Value dot(Block f, Value a, Value b) {
        return f.reduce(
                AtomicRMWKind.ADDF, f64, f.dim(a, 0), (at, i) -> at.add(Arith.mulf(at.load(a, i), at.load(b, i))));
    }

    /** y += A x. */
    private static void addProduct(Block f, Value rows, Value columns, Value values, Value x, Value y) {
        Value n = f.dim(x, 0);
        Value a = f.add(Gpu.createCoo()
                        .rows(n)
                        .cols(n)
                        .nnz(f.dim(values, 0))
                        .rowIdxs(rows)
                        .colIdxs(columns)
                        .values(values))
                .spmat();
        Value denseX = f.add(Gpu.createDnTensor(x).dims(n)).dnTensor();
        Value denseY = f.add(Gpu.createDnTensor(y).dims(n)).dnTensor();
        Value size = f.add(Gpu.spmvBufferSize()
                        .computeType(f64)
                        .spmatA(a)
                        .dnX(denseX)
                        .dnY(denseY))
                .bufferSz();
        Value scratch =
                f.add(Gpu.alloc(memref(Type.i8, DYNAMIC)).dynamicSizes(size)).memref();
        // A run frees the handles and the memory that it made.
        f.add(Gpu.spmv().computeType(f64).spmatA(a).dnX(denseX).dnY(denseY).buffer(scratch));
    }
}
