package dev.kiln.engine.rpc;

import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import java.util.function.LongConsumer;

/** Tells a gRPC call how much of its next message has come. gRPC gives no other sign of a message until it has buffered all of it. */
public final class Arrivals extends ServerStreamTracer {
    /** For a server's builder. */
    public static final Factory FACTORY = new Factory() {
        @Override
        public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
            return new Arrivals();
        }
    };

    private static final Context.Key<Arrivals> CURRENT = Context.key("arrivals");

    private volatile LongConsumer listener = _ -> {};
    private long bytes;

    private Arrivals() {}

    /** While a call starts. The listener runs on the transport's thread. A transport within the JVM tells it nothing. */
    static void follow(LongConsumer listener) {
        Arrivals arrivals = CURRENT.get();
        if (arrivals != null) {
            arrivals.listener = listener;
        }
    }

    @Override
    public Context filterContext(Context context) {
        return context.withValue(CURRENT, this);
    }

    @Override
    public void inboundMessage(int number) {
        bytes = 0;
    }

    @Override
    public void inboundWireSize(long more) {
        bytes += more;
        listener.accept(bytes);
    }
}
