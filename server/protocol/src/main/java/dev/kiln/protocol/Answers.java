package dev.kiln.protocol;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Nanos;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.v1.Limits;
import dev.kiln.v1.RunCost;

/** The parts of a run's answer that are made alike in the front and in a workspace's executor. */
public final class Answers {
    /** Ends the message of the command whose fault ends a workspace. */
    public static final String BUFFERS_LOST = "; the workspace's buffers are lost";

    private Answers() {}

    /** An executor's account of a run, with the time that the front waited for the compiler. */
    public static RunCost withCompile(RunCost cost, long nanos) {
        return cost.toBuilder()
                .setCompileTime(Nanos.toDuration(Nanos.of(cost.getCompileTime()) + nanos))
                .build();
    }

    /** What a tensor of so many bytes counts for in a response. */
    public static long size(Scalar type, long bytes, boolean plainValues) {
        return plainValues ? bytes / type.bytes() * Elements.parts(type) * Long.BYTES : bytes;
    }

    public static void checkSize(long bytes, Limits limits) {
        if (bytes > limits.getMaxResponseBytes()) {
            throw new Failure(
                    Reason.RESPONSE_TOO_LARGE,
                    "the results take " + bytes + " bytes, but kiln.max-response-size is "
                            + limits.getMaxResponseBytes());
        }
    }
}
