package dev.kiln.engine.cache;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class SealTest {
    private static final ByteString VALUE = ByteString.copyFromUtf8("some code");

    private final Seal seal = new Seal("secret");
    private final byte[] entry = seal.close("key", VALUE);

    @Test
    void open_soundEntry_givesTheValue() {
        assertThat(seal.open("key", entry)).contains(VALUE);
    }

    @Test
    void open_anyBitFlippedOrAnyOtherLength_givesNothing() {
        for (int bit = 0; bit < 8 * entry.length; bit++) {
            byte[] damaged = entry.clone();
            damaged[bit / 8] ^= (byte) (1 << bit % 8);
            assertThat(seal.open("key", damaged)).as("bit %d", bit).isEmpty();
        }
        for (int length = 0; length < entry.length; length++) {
            assertThat(seal.open("key", Arrays.copyOf(entry, length))).isEmpty();
        }
        assertThat(seal.open("key", Arrays.copyOf(entry, entry.length + 1))).isEmpty();
    }

    @Test
    void open_anotherKeysOrSecretsEntry_givesNothing() {
        assertThat(seal.open("other", entry)).isEmpty();
        assertThat(new Seal("other").open("key", entry)).isEmpty();
        assertThat(new Seal("other").name("key")).isNotEqualTo(seal.name("key"));
    }
}
