package dev.kiln.internal;

import com.google.protobuf.Duration;

/** Between nanoseconds and protobuf's durations. */
public final class Nanos {
    private static final long PER_SECOND = 1_000_000_000;

    private Nanos() {}

    public static Duration toDuration(long nanos) {
        return Duration.newBuilder()
                .setSeconds(nanos / PER_SECOND)
                .setNanos((int) (nanos % PER_SECOND))
                .build();
    }

    public static long of(Duration duration) {
        return duration.getSeconds() * PER_SECOND + duration.getNanos();
    }
}
