package dev.kiln.engine.cache;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/**
 * One kind of cached value.
 *
 * @param name no other kind's
 * @param bytes about how much memory a value takes
 */
public record Kind<V>(
        String name, Scope scope, ToIntFunction<V> bytes, Function<V, ByteString> encoder, Decoder<V> decoder) {
    /** Which servers may read a value that this one stored. */
    public enum Scope {
        /** Any, so the encoding may only grow. */
        ANY,
        /** Those with the same Kiln, MLIR and libdevice. */
        BUILD,
        /** Those that have the same model of processor too. */
        PROCESSOR
    }

    public interface Decoder<V> {
        V decode(ByteString bytes) throws InvalidProtocolBufferException;
    }

    /** For values that the front does not open. */
    public static Kind<ByteString> ofBytes(String name, Scope scope) {
        return new Kind<>(name, scope, ByteString::size, bytes -> bytes, bytes -> bytes);
    }
}
