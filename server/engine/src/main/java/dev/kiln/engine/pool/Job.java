package dev.kiln.engine.pool;

import dev.kiln.internal.Failure;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.function.Function;

/** One exchange with a child. Its shared file belongs to the job from the request until the result is read. */
public interface Job<T> {
    /** Called again, for another child, if the first died before it took the request. */
    Request request(FileChannel memory) throws IOException;

    /** Reads a reply that is not a failure. */
    T result(Reply reply, FileChannel memory) throws IOException;

    /** The caller's error if the child refused the job. {@code fatal} is whether the job has spoiled the child. */
    default Failure failure(Failure refusal, boolean fatal) {
        return refusal;
    }

    /** The caller's error if the child died with the job. */
    default Failure failure(Death death) {
        return death.failure();
    }

    /** Whether its caller wants it ended now, but still waits for its error. */
    default boolean isStopped() {
        return false;
    }

    /** A job that has no tensors. */
    static <T> Job<T> of(Request request, Function<Reply, T> result) {
        return new Job<>() {
            @Override
            public Request request(FileChannel memory) {
                return request;
            }

            @Override
            public T result(Reply reply, FileChannel memory) {
                return result.apply(reply);
            }
        };
    }
}
