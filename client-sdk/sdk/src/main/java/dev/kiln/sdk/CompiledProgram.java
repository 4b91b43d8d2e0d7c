package dev.kiln.sdk;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.kiln.internal.Failure;
import dev.kiln.internal.plan.PlanChecks;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.LaunchPlan;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;

/**
 * A program's PTX and launch plans, which are all that it takes to run its functions with no Kiln. {@code kiln-sdk-cuda} does that.
 * It can be saved as one file, such as {@code kiln compile -o sum.kiln} writes.
 */
public final class CompiledProgram {
    /** As in a PNG file, a transfer that changes line ends or high bits spoils it. */
    private static final byte[] MAGIC = {(byte) 0x89, 'K', 'I', 'L', 'N', '\r', '\n', 0x1a};

    private static final int VERSION = 1;

    /** The magic, the version, and the CRC-32 of what follows. */
    private static final int HEAD_BYTES = MAGIC.length + 2 * Integer.BYTES;

    private final CompileResponse compiled;

    private CompiledProgram(CompileResponse compiled) {
        this.compiled = compiled;
    }

    /**
     * Keeps an answer's modules, plans and remarks.
     *
     * @throws KilnException if a plan is damaged, or of a later version
     */
    public static CompiledProgram of(CompileResponse response) {
        try {
            response.getPlansList().forEach(plan -> PlanChecks.ofCompiled(plan, response.getModulesList()));
        } catch (Failure e) {
            throw KilnException.forError(e.toCommandError());
        }
        return new CompiledProgram(response.toBuilder()
                .clearArtifactId()
                .clearCacheHit()
                .clearStages()
                .build());
    }

    /** Reads a saved file. One that is damaged, or of a later version, is an exception that says so. */
    public static CompiledProgram read(Path file) throws IOException {
        return parse(Files.readAllBytes(file), file.toString());
    }

    /** The same from the rest of a stream, such as a resource's. */
    public static CompiledProgram read(InputStream in) throws IOException {
        return parse(in.readAllBytes(), "the stream");
    }

    private static CompiledProgram parse(byte[] saved, String name) throws IOException {
        if (saved.length < HEAD_BYTES || !Arrays.equals(MAGIC, Arrays.copyOf(saved, MAGIC.length))) {
            throw new IOException(name
                    + " is not a compiled program, or was changed as text is; 'kiln compile -o FILE.kiln' writes one");
        }
        ByteBuffer rest = ByteBuffer.wrap(saved).order(ByteOrder.LITTLE_ENDIAN).position(MAGIC.length);
        int version = rest.getInt();
        if (version != VERSION) {
            throw new IOException(name + " has version " + Integer.toUnsignedString(version)
                    + ", but this SDK reads version " + VERSION + "; use a later SDK");
        }
        if (rest.getInt() != checksum(rest.duplicate())) {
            throw new IOException(name + " is damaged or cut short: its checksum is wrong");
        }
        try {
            return of(CompileResponse.parseFrom(rest));
        } catch (InvalidProtocolBufferException | KilnException e) {
            throw new IOException(name + " cannot be used: " + e.getMessage(), e);
        }
    }

    /** What a saved file holds. */
    public byte[] toByteArray() {
        byte[] body = compiled.toByteArray();
        return ByteBuffer.allocate(HEAD_BYTES + body.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(MAGIC)
                .putInt(VERSION)
                .putInt(checksum(ByteBuffer.wrap(body)))
                .put(body)
                .array();
    }

    /** Saves it, in place of any file of that name. */
    public void write(Path file) throws IOException {
        Files.write(file, toByteArray());
    }

    private static int checksum(ByteBuffer body) {
        var crc = new CRC32();
        crc.update(body);
        return (int) crc.getValue();
    }

    /** The names of the functions that have a plan. */
    public List<String> functions() {
        return compiled.getPlansList().stream().map(LaunchPlan::getFunction).toList();
    }

    /** The modules, the plans, and the remarks that say why a function has none. */
    public CompileResponse toProto() {
        return compiled;
    }
}
