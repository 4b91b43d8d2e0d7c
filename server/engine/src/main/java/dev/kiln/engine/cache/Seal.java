package dev.kiln.engine.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Optional;

/**
 * The stored form of an entry: the format's name, a tag, and the value. The tag is an HMAC of the format, the key and
 * the value, so an entry is good under its own key only. Names depend on the format and the secret, so servers that
 * differ in either never meet each other's entries.
 */
public final class Seal {
    /** With a secret that everyone knows, the tag is a checksum. */
    static final Seal CHECKSUM = new Seal("checksum");

    private static final String FORMAT = "kiln-cache-1\n";
    private static final byte[] HEAD = FORMAT.getBytes(UTF_8);
    private static final int VALUE_START = HEAD.length + 32;

    private final HashFunction hmac;

    public Seal(String secret) {
        hmac = Hashing.hmacSha256(secret.getBytes(UTF_8));
    }

    String name(String key) {
        return hmac.hashString("name of " + FORMAT + key, UTF_8).toString();
    }

    byte[] close(String key, ByteString value) {
        byte[] entry = Arrays.copyOf(HEAD, VALUE_START + value.size());
        value.copyTo(entry, VALUE_START);
        System.arraycopy(tag(key, entry), 0, entry, HEAD.length, VALUE_START - HEAD.length);
        return entry;
    }

    /** The value, unless the entry is damaged, forged or another key's. */
    Optional<ByteString> open(String key, byte[] entry) {
        boolean sound = entry.length >= VALUE_START
                && Arrays.equals(HEAD, Arrays.copyOf(entry, HEAD.length))
                && MessageDigest.isEqual(tag(key, entry), Arrays.copyOfRange(entry, HEAD.length, VALUE_START));
        return sound
                ? Optional.of(UnsafeByteOperations.unsafeWrap(entry, VALUE_START, entry.length - VALUE_START))
                : Optional.empty();
    }

    private byte[] tag(String key, byte[] entry) {
        return hmac.newHasher()
                .putBytes(HEAD)
                .putInt(key.length())
                .putUnencodedChars(key)
                .putBytes(entry, VALUE_START, entry.length - VALUE_START)
                .hash()
                .asBytes();
    }
}
