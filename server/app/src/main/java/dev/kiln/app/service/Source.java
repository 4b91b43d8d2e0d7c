package dev.kiln.app.service;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.app.caller.Caller;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.Program;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * All that decides a compile but its target. The program is serialized once, for both the digest and the
 * compiler. One caller's equal programs with equal pipelines have equal digests, and no other caller's has that digest.
 */
public record Source(Caller owner, ByteString bytes, String pipeline, String digest) {
    static Source of(Caller owner, Program program, String pipeline) {
        byte[] bytes = toBytes(program);
        String digest = Hashing.sha256()
                .newHasher()
                .putInt(owner.name().length())
                .putUnencodedChars(owner.name())
                .putInt(bytes.length)
                .putBytes(bytes)
                .putUnencodedChars(pipeline)
                .hash()
                .toString();
        return new Source(owner, UnsafeByteOperations.unsafeWrap(bytes), pipeline, digest);
    }

    private static byte[] toBytes(Program program) {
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
        return bytes;
    }
}
