package dev.kiln.engine.service;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Arguments;
import dev.kiln.protocol.SharedTensors;
import dev.kiln.protocol.v1.SharedTensor;
import dev.kiln.v1.Argument;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A run's arguments, each sound in itself. The executor checks them against the function.
 *
 * @param tensors where each argument will lie in the shared file
 * @param contents the bytes to write there, by offset
 */
record SharedArguments(List<SharedTensor> tensors, Map<Long, ByteString> contents) {
    static SharedArguments check(List<Argument> arguments) {
        Map<Long, ByteString> contents = new LinkedHashMap<>();
        AtomicLong end = new AtomicLong();
        List<SharedTensor> tensors = Arguments.read(
                arguments,
                dense -> {
                    SharedTensor tensor = SharedTensors.at(end.get(), dense.type(), dense.shape());
                    contents.put(end.getAndSet(SharedTensors.after(tensor)), dense.data());
                    return tensor;
                },
                (_, position) -> {
                    throw new Failure(
                            Reason.BUFFER_NOT_FOUND,
                            Arguments.place(position) + ".buffer: only a run within a workspace has buffers");
                });
        return new SharedArguments(tensors, contents);
    }
}
