package dev.kiln.worker;

import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.IOException;

/** What a child does with its requests. One thread makes and uses it, and it lasts as long as the process. */
sealed interface Worker permits CompileWorker, RunWorker {
    /** The fields that this kind of child knows. */
    GetCapabilitiesResponse capabilities();

    Reply.Builder handle(Request request) throws IOException;

    /** Work for the time between a reply and the next request. */
    void prepare() throws IOException;

    /** Whether the process can no longer be trusted with a request. */
    default boolean spoiled() {
        return false;
    }
}
