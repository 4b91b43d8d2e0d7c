package dev.kiln.cli;

import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Progress;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import dev.kiln.v1.FunctionInfo;
import dev.kiln.v1.RunResponse;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * What a run did, however its data travelled.
 *
 * @param memrefs each memref argument as the function left it, by position
 */
record Outcome(RunResponse response, Map<Integer, Tensor> memrefs) {
    static Outcome inOneCall(KilnClient kiln, Call call, FunctionInfo function) {
        RunResult run = kiln.run(call);
        Map<Integer, Tensor> memrefs = new TreeMap<>();
        positionsOf("memref<", function).forEach(i -> memrefs.put(i, run.argument(i)));
        return new Outcome(run.toProto(), memrefs);
    }

    static Outcome inWorkspace(
            KilnClient kiln, String device, Call call, List<? extends Argument> arguments, FunctionInfo function) {
        try (Workspace workspace = kiln.open(device)) {
            List<Argument> passed = new ArrayList<>(arguments);
            for (int i : positionsOf("(memref|tensor)<", function)) {
                if (i < passed.size() && passed.get(i) instanceof Tensor tensor) {
                    DeviceBuffer buffer = workspace.allocate(tensor.elementType(), tensor.shape());
                    buffer.upload(0, tensor.bytes(), Terminal.progress("sending arg" + i));
                    passed.set(i, buffer);
                }
            }
            RunResponse.Builder response = workspace.run(call.withArguments(passed)).toProto().toBuilder();
            Map<Integer, Tensor> memrefs = new TreeMap<>();
            for (int i : positionsOf("memref<", function)) {
                if (passed.get(i) instanceof DeviceBuffer buffer) {
                    Tensor now = download(buffer, Terminal.progress("fetching arg" + i));
                    memrefs.put(i, now);
                    if (!now.equals(arguments.get(i))) {
                        response.putUpdatedArguments(i, now.toProto());
                    }
                }
            }
            return new Outcome(response.build(), memrefs);
        } finally {
            Terminal.status("");
        }
    }

    private static Tensor download(DeviceBuffer buffer, Progress progress) {
        ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(buffer.byteSize()));
        buffer.download(0, bytes, progress);
        return Tensor.ofBytes(buffer.elementType(), bytes).withShape(buffer.shape());
    }

    private static List<Integer> positionsOf(String typePattern, FunctionInfo function) {
        return IntStream.range(0, function.getArgumentsCount())
                .filter(i -> function.getArguments(i).getMlir().matches(typePattern + ".*"))
                .boxed()
                .toList();
    }
}
