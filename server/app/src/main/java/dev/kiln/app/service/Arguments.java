package dev.kiln.app.service;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.TensorCodec;
import dev.kiln.protocol.SharedTensors;
import dev.kiln.protocol.v1.SharedTensor;
import dev.kiln.v1.Argument;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A run's arguments, each sound in itself. The executor checks them against the function.
 *
 * @param tensors where each argument will lie in the shared file
 * @param contents the bytes to write there, by offset
 */
record Arguments(List<SharedTensor> tensors, Map<Long, ByteString> contents) {
    static Arguments check(List<Argument> arguments) {
        List<SharedTensor> tensors = new ArrayList<>();
        Map<Long, ByteString> contents = new LinkedHashMap<>();
        long end = 0;
        for (Argument argument : arguments) {
            String place = "arguments[" + tensors.size() + "]";
            switch (argument.getValueCase()) {
                case TENSOR -> {
                    TensorCodec.Dense dense = TensorCodec.decode(argument.getTensor(), place + ".tensor");
                    contents.put(end, dense.data());
                    tensors.add(SharedTensors.at(end, dense.type(), dense.shape()));
                    end = SharedTensors.after(tensors.getLast());
                }
                case SAME_AS -> {
                    long other = Integer.toUnsignedLong(argument.getSameAs());
                    if (other >= tensors.size()) {
                        throw new Failure(
                                Reason.INVALID_REQUEST,
                                place + ".same_as: " + other + " is not the position of an earlier argument");
                    }
                    tensors.add(tensors.get((int) other));
                }
                case BUFFER ->
                    throw new Failure(
                            Reason.BUFFER_NOT_FOUND, place + ".buffer: only a run within a workspace has buffers");
                case VALUE_NOT_SET -> throw new Failure(Reason.INVALID_REQUEST, place + ": give tensor or same_as");
            }
        }
        return new Arguments(tensors, contents);
    }
}
