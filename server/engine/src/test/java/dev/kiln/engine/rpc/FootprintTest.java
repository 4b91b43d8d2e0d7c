package dev.kiln.engine.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.kiln.v1.Argument;
import dev.kiln.v1.Operation;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Tensor;
import java.util.Collections;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FootprintTest {
    private static long footprint(RunRequest.Builder request) {
        return Footprint.ofProto(request.build().toByteString(), RunRequest.getDescriptor());
    }

    private static RunRequest.Builder with(Tensor.Builder tensor) {
        return RunRequest.newBuilder().addArguments(Argument.newBuilder().setTensor(tensor));
    }

    @Test
    void ofProto_tensorData_isLittleMoreThanItsSize() {
        assertThat(footprint(with(Tensor.newBuilder().setData(ByteString.copyFrom(new byte[1_000_000])))))
                .isBetween(1_000_000L, 1_001_000L);
    }

    @Test
    void ofProto_smallOnTheWireButLargeInMemory_countsWhatItBecomes() {
        RunRequest.Builder ops = RunRequest.newBuilder();
        ops.getProgramBuilder()
                .getModuleBuilder()
                .addAllOperations(Collections.nCopies(10_000, Operation.getDefaultInstance()));

        assertThat(footprint(ops)).isGreaterThan(10_000 * 64);
        assertThat(footprint(with(Tensor.newBuilder().addAllIntValues(Collections.nCopies(10_000, 0L)))))
                .isGreaterThan(10_000 * Long.BYTES);
    }

    @Test
    void ofProto_randomBytes_neverThrows() {
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            byte[] bytes = new byte[random.nextInt(40)];
            random.nextBytes(bytes);

            assertThat(Footprint.ofProto(ByteString.copyFrom(bytes), RunRequest.getDescriptor()))
                    .isGreaterThanOrEqualTo(bytes.length);
        }
    }

    @Test
    void ofJson_commas_countOnlyOutsideStrings() {
        String zeros = "0,".repeat(1000);

        assertThat(Footprint.ofJson(("[" + zeros + "0]").getBytes(UTF_8))).isGreaterThan(64_000);
        assertThat(Footprint.ofJson(("[\"\\\"" + zeros + "\"]").getBytes(UTF_8)))
                .isLessThan(16_000);
    }
}
