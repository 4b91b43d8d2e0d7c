package dev.kiln.engine.service;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.engine.cache.Kind;
import dev.kiln.engine.caller.Caller;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.StageOptions;
import dev.kiln.protocol.v1.StoredSource;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Program;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * All that decides a compile but its target. The program is serialized once, for both the digest and the
 * compiler. One caller's equal programs with equal options have equal digests, and no other caller's has that digest.
 *
 * @param options without those that only add to Compile's answer
 */
public record Source(Caller owner, ByteString bytes, CompileOptions options, String digest) {
    /** Any replica, of any build, can compile it again. So an artifact id outlives an upgrade. */
    static final Kind<Source> KIND = new Kind<>(
            "source",
            Kind.Scope.ANY,
            source -> source.bytes.size() + source.options.getSerializedSize(),
            Source::encode,
            Source::decode);

    static Source of(Caller owner, Program program) {
        return of(owner, program, CompileOptions.getDefaultInstance());
    }

    static Source of(Caller owner, Program program, CompileOptions options) {
        return of(owner, UnsafeByteOperations.unsafeWrap(toBytes(program)), options);
    }

    private static Source of(Caller owner, ByteString bytes, CompileOptions given) {
        CompileOptions options = forCode(given);
        Hasher hasher = Hashing.sha256()
                .newHasher()
                .putInt(owner.name().length())
                .putUnencodedChars(owner.name())
                .putInt(bytes.size())
                .putBytes(bytes.asReadOnlyByteBuffer())
                .putBytes(options.toByteArray());
        return new Source(owner, bytes, options, hasher.hash().toString());
    }

    /** An option that is not cleared here counts as changing the code, which is always safe. */
    static CompileOptions forCode(CompileOptions options) {
        return StageOptions.without(options).toBuilder().clearCubin().build();
    }

    /** The digest of the source that an artifact id stands for. */
    public static String digestOf(String artifactId) {
        return artifactId.substring(0, Math.max(0, artifactId.indexOf('-')));
    }

    /** The id of what a compile with all of these options gives. */
    String artifactId(String chip, CompileOptions all) {
        String id = digest + "-" + chip;
        return all.equals(options) ? id : id + "-" + hash(all);
    }

    static String hash(CompileOptions options) {
        return Hashing.sha256().hashBytes(options.toByteArray()).toString().substring(0, 32);
    }

    private ByteString encode() {
        return StoredSource.newBuilder()
                .setOwner(owner.name())
                .setProgram(bytes)
                .setOptions(options)
                .build()
                .toByteString();
    }

    private static Source decode(ByteString encoded) throws InvalidProtocolBufferException {
        StoredSource stored = StoredSource.parseFrom(encoded);
        return of(new Caller(stored.getOwner()), stored.getProgram(), stored.getOptions());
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
