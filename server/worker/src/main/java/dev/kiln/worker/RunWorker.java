package dev.kiln.worker;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.kiln.internal.v1.Executable;
import dev.kiln.protocol.SharedTensors;
import dev.kiln.protocol.v1.Ran;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.protocol.v1.Run;
import dev.kiln.protocol.v1.SharedTensor;
import dev.kiln.runtime.Executor;
import dev.kiln.runtime.HostTensor;
import dev.kiln.runtime.Outcome;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs executables on their arguments where those lie, in the shared file, and appends the results to it. */
final class RunWorker implements Worker {
    private final Executor executor = new Executor();
    private final FileChannel memory;

    RunWorker(Path sharedFile) throws IOException {
        memory = FileChannel.open(sharedFile, READ, WRITE);
    }

    @Override
    public GetCapabilitiesResponse capabilities() {
        return GetCapabilitiesResponse.newBuilder()
                .addAllDevices(executor.devices())
                .build();
    }

    @Override
    public Reply.Builder handle(Request request) throws IOException {
        Run run = request.getRun();
        Executable executable = Executable.parseFrom(run.getExecutable());
        try (Arena arena = Arena.ofConfined()) {
            long end = end(run.getArgumentsList());
            List<HostTensor> arguments = views(run.getArgumentsList(), map(0, end, arena));
            Outcome outcome = executor.run(run.getKey(), executable, run.getDevice(), arguments, arena);

            Ran.Builder ran = Ran.newBuilder()
                    .addAllUpdatedArguments(outcome.updatedArguments())
                    .setStdout(outcome.stdout())
                    .addAllDiagnostics(executable.getDiagnosticsList());
            for (HostTensor result : outcome.results()) {
                SharedTensor shared = SharedTensors.at(end, result.type(), result.shape());
                long bytes = SharedTensors.bytes(shared);
                MemorySegment.copy(result.data(), 0, map(end, bytes, arena), 0, bytes);
                ran.addResults(shared);
                end = SharedTensors.after(shared);
            }
            return Reply.newBuilder().setRan(ran);
        }
    }

    @Override
    public boolean spoiled() {
        return executor.spoiled();
    }

    private MemorySegment map(long offset, long bytes, Arena arena) throws IOException {
        return memory.map(FileChannel.MapMode.READ_WRITE, offset, bytes, arena);
    }

    private static long end(List<SharedTensor> tensors) {
        return tensors.stream().mapToLong(SharedTensors::after).max().orElse(0);
    }

    /** Arguments that are one buffer become one instance, which is how the executor knows. */
    private static List<HostTensor> views(List<SharedTensor> tensors, MemorySegment file) {
        Map<Long, HostTensor> byOffset = new HashMap<>();
        return tensors.stream()
                .map(tensor -> byOffset.computeIfAbsent(
                        tensor.getOffset(),
                        offset -> new HostTensor(
                                SharedTensors.type(tensor),
                                tensor.getShapeList(),
                                file.asSlice(offset, SharedTensors.bytes(tensor)))))
                .toList();
    }
}
