package dev.kiln.mlir.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.lang.invoke.MethodHandles;
import java.util.function.LongConsumer;

/** Collects what a function writes to an {@code MlirStringCallback}. */
public final class Printer {
    private static final ScopedValue<ByteArrayOutputStream> SINK = ScopedValue.newInstance();
    private static final long CALLBACK = Native.callback(MethodHandles.lookup(), "append", 2);

    private Printer() {}

    /** Runs {@code printing} with the callback's address, and returns what it printed. */
    public static String collect(LongConsumer printing) {
        return new String(collectBytes(printing), UTF_8);
    }

    public static byte[] collectBytes(LongConsumer printing) {
        var sink = new ByteArrayOutputStream();
        ScopedValue.where(SINK, sink).run(() -> printing.accept(CALLBACK));
        return sink.toByteArray();
    }

    public static String print(CFunction function, long handle) {
        return collect(callback -> function.call(handle, callback, 0));
    }

    static long append(long address, long length) {
        SINK.get().writeBytes(Native.bytes(address, length));
        return 0;
    }
}
