package dev.kiln.app.service;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.Program;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A program as bytes, serialized once for both its digest and the compiler. Equal programs have equal digests. */
record Source(ByteString bytes, String digest) {
    static Source of(Program program) {
        if (program.getFormCase() == Program.FormCase.FORM_NOT_SET) {
            throw new Failure(Reason.INVALID_REQUEST, "program: give one of module, mlir_text and mlir_bytecode");
        }
        byte[] bytes = new byte[program.getSerializedSize()];
        CodedOutputStream out = CodedOutputStream.newInstance(bytes);
        // Sorts the entries of maps, whose order means nothing.
        out.useDeterministicSerialization();
        try {
            program.writeTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Source(
                UnsafeByteOperations.unsafeWrap(bytes),
                Hashing.sha256().hashBytes(bytes).toString());
    }
}
