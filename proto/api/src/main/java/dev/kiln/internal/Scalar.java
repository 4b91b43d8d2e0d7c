package dev.kiln.internal;

import java.util.Arrays;
import java.util.Optional;

/** The element types that a {@code Tensor} message can hold. */
public enum Scalar {
    F8E5M2("f8E5M2", 1),
    F8E4M3FN("f8E4M3FN", 1),
    F16("f16", 2),
    BF16("bf16", 2),
    F32("f32", 4),
    F64("f64", 8),
    I1("i1", 1),
    I8("i8", 1),
    I16("i16", 2),
    I32("i32", 4),
    I64("i64", 8),
    I128("i128", 16),
    UI8("ui8", 1),
    UI16("ui16", 2),
    UI32("ui32", 4),
    UI64("ui64", 8),
    INDEX("index", 8),
    COMPLEX_F32("complex<f32>", 8),
    COMPLEX_F64("complex<f64>", 16);

    private final String mlirName;
    private final int bytes;

    Scalar(String mlirName, int bytes) {
        this.mlirName = mlirName;
        this.bytes = bytes;
    }

    /** The type that MLIR writes as {@code mlirName}. */
    public static Optional<Scalar> named(String mlirName) {
        return Arrays.stream(values())
                .filter(type -> type.mlirName.equals(mlirName))
                .findFirst();
    }

    public String mlirName() {
        return mlirName;
    }

    /** The size of one element. */
    public int bytes() {
        return bytes;
    }
}
