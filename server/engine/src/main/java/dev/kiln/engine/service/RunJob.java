package dev.kiln.engine.service;

import com.google.protobuf.ByteString;
import dev.kiln.engine.pool.Death;
import dev.kiln.engine.pool.Job;
import dev.kiln.engine.pool.SharedFile;
import dev.kiln.internal.Failure;
import dev.kiln.internal.TensorCodec;
import dev.kiln.protocol.Answers;
import dev.kiln.protocol.SharedTensors;
import dev.kiln.protocol.v1.Ran;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.protocol.v1.Run;
import dev.kiln.protocol.v1.SharedTensor;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Limits;
import dev.kiln.v1.RunResponse;
import dev.kiln.v1.Tensor;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** Carries one call's tensors to an executor and back. {@code compileNanos} is how long it waited for its program. */
record RunJob(
        Artifacts.Linked linked,
        long compileNanos,
        String device,
        SharedArguments arguments,
        boolean plainValues,
        boolean profile,
        List<Diagnostic> warnings,
        Limits limits,
        BooleanSupplier stopped,
        LongConsumer room)
        implements Job<RunResponse> {
    @Override
    public Request request(FileChannel memory) throws IOException {
        for (Map.Entry<Long, ByteString> content : arguments.contents().entrySet()) {
            SharedFile.write(memory, content.getKey(), content.getValue());
        }
        return Request.newBuilder()
                .setRun(Run.newBuilder()
                        .setKey(linked.key())
                        .setExecutable(linked.executable())
                        .setDevice(device)
                        .setProfile(profile)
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
        Answers.checkSize(bytes, limits);
        room.accept(bytes);
        RunResponse.Builder response = RunResponse.newBuilder()
                .setDevice(device)
                .setCost(Answers.withCompile(ran.getCost(), compileNanos))
                .setStdout(ran.getStdout())
                .addAllDiagnostics(ran.getDiagnosticsList())
                .addAllDiagnostics(warnings);
        if (profile) {
            response.setProfile(ran.getProfile());
        }
        for (SharedTensor result : ran.getResultsList()) {
            response.addResults(read(result, memory));
        }
        for (int position : ran.getUpdatedArgumentsList()) {
            response.putUpdatedArguments(position, read(arguments.tensors().get(position), memory));
        }
        return response.build();
    }

    @Override
    public boolean isStopped() {
        return stopped.getAsBoolean();
    }

    @Override
    public Failure failure(Death death) {
        return Faults.ofRun(death, linked);
    }

    private long responseBytes(SharedTensor tensor) {
        return Answers.size(SharedTensors.type(tensor), SharedTensors.bytes(tensor), plainValues);
    }

    private Tensor read(SharedTensor tensor, FileChannel memory) throws IOException {
        ByteString data = SharedFile.read(memory, tensor.getOffset(), Math.toIntExact(SharedTensors.bytes(tensor)));
        return TensorCodec.encode(
                new TensorCodec.Dense(SharedTensors.type(tensor), tensor.getShapeList(), data), plainValues);
    }
}
