package dev.kiln.sdk;

/** A case of one of MLIR's enums. */
public interface MlirEnum {
    /** The case as MLIR's text form writes it. */
    String mlirName();
}
