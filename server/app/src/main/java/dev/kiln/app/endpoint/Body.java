package dev.kiln.app.endpoint;

import dev.kiln.engine.rpc.Call;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;

/** Reads a REST request's body into room that its call has been given. It belongs to the request's event loop. */
final class Body {
    private final Call call;
    private final int limit;
    private final Consumer<Failure> refuse;
    private byte[] bytes = {};
    private int length;
    private boolean refused;

    private Body(Call call, int limit, Consumer<Failure> refuse) {
        this.call = call;
        this.limit = limit;
        this.refuse = refuse;
    }

    /** Calls one of the consumers. What comes after a refusal is dropped. */
    static void read(
            HttpServerRequest request, Call call, int limit, Consumer<ByteBuffer> take, Consumer<Failure> refuse) {
        var body = new Body(call, limit, refuse);
        String stated = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        body.makeRoom(stated == null ? 0 : Long.parseLong(stated));
        if (!body.refused && request.headers().contains(HttpHeaders.EXPECT, HttpHeaders.CONTINUE, true)) {
            request.response().writeContinue();
        }
        request.handler(body::add).endHandler(_ -> {
            if (!body.refused) {
                take.accept(ByteBuffer.wrap(body.bytes, 0, body.length));
            }
        });
    }

    private void add(Buffer chunk) {
        long needed = (long) length + chunk.length();
        if (!refused && needed > bytes.length) {
            makeRoom(Math.max(needed, Math.min(2L * length, limit)));
        }
        if (!refused) {
            chunk.getBytes(bytes, length);
            length += chunk.length();
        }
    }

    private void makeRoom(long size) {
        try {
            if (size > limit) {
                throw new Failure(
                        Reason.REQUEST_TOO_LARGE, "the body is larger than kiln.max-request-size, " + limit + " bytes");
            }
            call.arrive(size);
            bytes = Arrays.copyOf(bytes, (int) size);
        } catch (Failure | OutOfMemoryError e) {
            refused = true;
            bytes = new byte[0];
            call.end();
            refuse.accept(Call.asFailure(e));
        }
    }
}
