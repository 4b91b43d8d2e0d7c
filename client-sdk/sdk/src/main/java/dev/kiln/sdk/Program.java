package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

/** A module of host functions and kernels, from a {@link ModuleBuilder} or in one of MLIR's own forms. */
public final class Program {
    private final dev.kiln.v1.Program proto;

    private Program(dev.kiln.v1.Program proto) {
        this.proto = proto;
    }

    /** A program in MLIR's text form. */
    public static Program forText(String mlir) {
        return new Program(dev.kiln.v1.Program.newBuilder()
                .setMlirText(requireNonNull(mlir, "mlir"))
                .build());
    }

    /** A program in MLIR's bytecode. */
    public static Program forBytecode(byte[] bytecode) {
        return new Program(dev.kiln.v1.Program.newBuilder()
                .setMlirBytecode(ByteString.copyFrom(requireNonNull(bytecode, "bytecode")))
                .build());
    }

    /** A program that is already a message of the API. */
    public static Program forProto(dev.kiln.v1.Program proto) {
        return new Program(requireNonNull(proto, "proto"));
    }

    /** The message that goes to the server. */
    public dev.kiln.v1.Program toProto() {
        return proto;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Program program && proto.equals(program.proto);
    }

    @Override
    public int hashCode() {
        return proto.hashCode();
    }

    /** The program for a person to read. For ops as messages this is not MLIR's text form, which convert gives. */
    @Override
    public String toString() {
        return switch (proto.getFormCase()) {
            case MODULE -> Printer.print(proto.getModule().getOperationsList());
            case MLIR_BYTECODE -> proto.getMlirBytecode().size() + " bytes of MLIR bytecode";
            case MLIR_TEXT, FORM_NOT_SET -> proto.getMlirText();
        };
    }
}
