import static dev.kiln.sdk.Type.f32;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.StringValue;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import org.junit.jupiter.api.Test;

class BesideOldProtobufTest {
    private static final Program NEGATE = Program.forText("""
            func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
              %y = arith.negf %x : tensor<?xf32>
              return %y : tensor<?xf32>
            }""");

    @Test
    void kiln_besideProtobuf3_compilesAndRuns() throws Exception {
        boolean embeds = Runtime.version().feature() >= 25;
        if (!embeds) {
            var refusal = assertThrows(IllegalStateException.class, KilnClient::embedded);
            assertTrue(refusal.getMessage().contains("needs JDK 25"));
        }
        try (KilnClient kiln = embeds ? KilnClient.embedded() : KilnClient.forAddress(System.getenv("KILN_SERVER"))) {
            assertTrue(kiln.compile(NEGATE).getModules(0).getPtx().contains(".entry"));
            assertArrayEquals(new float[] {-2}, kiln.run(NEGATE, Tensor.of(f32, new double[] {2})).result(0).toFloatArray());
        }
        assertEquals("GeneratedMessageV3", StringValue.class.getSuperclass().getSimpleName());
        assertEquals("own", StringValue.parseFrom(StringValue.of("own").toByteString()).getValue());
    }
}
