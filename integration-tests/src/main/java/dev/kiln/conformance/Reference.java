package dev.kiln.conformance;

import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.Random;

/** A dense matrix of small whole numbers, real or complex, whose products are exact in any order. */
final class Reference {
    final String type;
    final int rows;
    final int columns;
    private final double[] re;
    private final double[] im;

    Reference(String type, int rows, int columns) {
        this.type = type;
        this.rows = rows;
        this.columns = columns;
        re = new double[rows * columns];
        im = new double[re.length];
    }

    static Reference random(Random random, String type, int rows, int columns) {
        Reference matrix = new Reference(type, rows, columns);
        for (int i = 0; i < matrix.re.length; i++) {
            matrix.re[i] = random.nextInt(19) - 9;
            matrix.im[i] = matrix.isComplex() ? random.nextInt(19) - 9 : 0;
        }
        return matrix;
    }

    private boolean isComplex() {
        return type.startsWith("complex");
    }

    /** Adds an element of {@code source} to one of this. */
    void add(int row, int column, Reference source, int sourceRow, int sourceColumn) {
        re[row * columns + column] += source.re[sourceRow * source.columns + sourceColumn];
        im[row * columns + column] += source.im[sourceRow * source.columns + sourceColumn];
    }

    /** As a mode of the gpu dialect has it. */
    Reference in(String mode) {
        if (mode.equals("NON_TRANSPOSE")) {
            return this;
        }
        Reference result = new Reference(type, /* rows= */ columns, /* columns= */ rows);
        for (int i = 0; i < re.length; i++) {
            result.re[i % columns * rows + i / columns] = re[i];
            result.im[i % columns * rows + i / columns] = mode.equals("TRANSPOSE") ? im[i] : -im[i];
        }
        return result;
    }

    Reference plusProduct(Reference a, Reference b) {
        Reference sum = new Reference(type, rows, columns);
        for (int i = 0; i < re.length; i++) {
            sum.re[i] = re[i];
            sum.im[i] = im[i];
            for (int k = 0; k < a.columns; k++) {
                int left = i / columns * a.columns + k;
                int right = k * b.columns + i % columns;
                sum.re[i] += a.re[left] * b.re[right] - a.im[left] * b.im[right];
                sum.im[i] += a.re[left] * b.im[right] + a.im[left] * b.re[right];
            }
        }
        return sum;
    }

    Reference times(Reference other) {
        return new Reference(type, rows, other.columns).plusProduct(this, other);
    }

    /** In row-major order; a complex element is two numbers. */
    double[] numbers() {
        return isComplex() ? Data.table(2 * re.length, i -> (i % 2 == 0 ? re : im)[i / 2]) : re.clone();
    }

    Tensor flat() {
        return isComplex() ? Tensor.of(Type.mlir(type), numbers()) : Data.tensor(type, re);
    }

    Tensor tensor() {
        return flat().withShape(rows, columns);
    }
}
