package dev.kiln.engine.workspace;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Failure;
import dev.kiln.v1.OpenWorkspaceRequest;
import org.jspecify.annotations.Nullable;

/** The far end of a workspace's stream. Any thread may call it. */
public interface Client {
    /**
     * Waits for the next request, whose uploads' data is good only until the next call. Gives null once the client has
     * sent its last, or the stream has ended.
     */
    @Nullable
    OpenWorkspaceRequest take();

    /** Waits until the client can take more, or the stream has ended. */
    void awaitRoom();

    /** Sends a serialized OpenWorkspaceResponse, unless the stream has ended. */
    void send(ByteString response);

    /** Ends the stream, with OK if there is no failure. Only the first call counts. */
    void end(@Nullable Failure failure);
}
