package dev.kiln.internal;

import io.grpc.ManagedChannel;
import java.io.IOException;
import java.util.Map;

/** How the SDK finds an engine on its class path, as a service. */
public interface Embedding {
    /** A channel to an engine in this JVM. {@code stop} ends the engine's workers. */
    record Started(ManagedChannel channel, Runnable stop) {}

    /**
     * Does not wait for the workers.
     *
     * @throws IllegalArgumentException with a line for each bad setting
     */
    Started start(Map<String, String> settings) throws IOException;
}
