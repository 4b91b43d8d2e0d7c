package dev.kiln.app.service;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.app.pool.Job;
import dev.kiln.internal.Elements;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.TensorCodec;
import dev.kiln.protocol.SharedTensors;
import dev.kiln.protocol.v1.Ran;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.protocol.v1.Run;
import dev.kiln.protocol.v1.SharedTensor;
import dev.kiln.v1.RunResponse;
import dev.kiln.v1.Tensor;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Map;
import java.util.stream.Stream;

/** Carries one call's tensors to an executor and back. The front never maps the file, so a child cannot fault it. */
record RunJob(Artifacts.Linked linked, String device, Arguments arguments, boolean plainValues, long maxResponseBytes)
        implements Job<RunResponse> {
    /** Java passes heap bytes through a native buffer of the same size; one this small stays in the CPU's cache. */
    private static final int CHUNK_BYTES = 256 << 10;

    @Override
    public Request request(FileChannel memory) throws IOException {
        for (Map.Entry<Long, ByteString> content : arguments.contents().entrySet()) {
            ByteBuffer data = content.getValue().asReadOnlyByteBuffer().slice();
            for (int done = 0; done < data.limit(); ) {
                done += memory.write(chunk(data, done), content.getKey() + done);
            }
        }
        return Request.newBuilder()
                .setRun(Run.newBuilder()
                        .setKey(linked.key())
                        .setExecutable(linked.executable())
                        .setDevice(device)
                        .addAllArguments(arguments.tensors()))
                .build();
    }

    @Override
    public RunResponse result(Reply reply, FileChannel memory) throws IOException {
        Ran ran = reply.getRan();
        long bytes = Stream.concat(
                        ran.getResultsList().stream(),
                        ran.getUpdatedArgumentsList().stream().map(arguments.tensors()::get))
                .mapToLong(this::responseBytes)
                .sum();
        if (bytes > maxResponseBytes) {
            throw new Failure(
                    Reason.RESPONSE_TOO_LARGE,
                    "the results take " + bytes + " bytes, but kiln.max-response-size is " + maxResponseBytes);
        }
        RunResponse.Builder response = RunResponse.newBuilder()
                .setDevice(device)
                .setStdout(ran.getStdout())
                .addAllDiagnostics(ran.getDiagnosticsList());
        for (SharedTensor result : ran.getResultsList()) {
            response.addResults(read(result, memory));
        }
        for (int position : ran.getUpdatedArgumentsList()) {
            response.putUpdatedArguments(position, read(arguments.tensors().get(position), memory));
        }
        return response.build();
    }

    private long responseBytes(SharedTensor tensor) {
        Scalar type = SharedTensors.type(tensor);
        long bytes = SharedTensors.bytes(tensor);
        return plainValues ? bytes / type.bytes() * Elements.parts(type) * Long.BYTES : bytes;
    }

    private Tensor read(SharedTensor tensor, FileChannel memory) throws IOException {
        ByteBuffer data = ByteBuffer.allocate(Math.toIntExact(SharedTensors.bytes(tensor)));
        for (int done = 0; done < data.limit(); ) {
            int count = memory.read(chunk(data, done), tensor.getOffset() + done);
            if (count < 0) {
                throw new EOFException("a tensor lies outside the shared file");
            }
            done += count;
        }
        return TensorCodec.encode(
                new TensorCodec.Dense(
                        SharedTensors.type(tensor), tensor.getShapeList(), UnsafeByteOperations.unsafeWrap(data)),
                plainValues);
    }

    private static ByteBuffer chunk(ByteBuffer data, int start) {
        return data.slice(start, Math.min(CHUNK_BYTES, data.limit() - start));
    }
}
