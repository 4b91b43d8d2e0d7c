package dev.kiln.engine.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.kiln.v1.Argument;
import dev.kiln.v1.Operation;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Tensor;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FootprintTest {
    private static long footprint(RunRequest.Builder request) {
        return Footprint.ofProto(request.build().toByteString(), RunRequest.getDescriptor())
                .bytes();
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

            assertThat(Footprint.ofProto(ByteString.copyFrom(bytes), RunRequest.getDescriptor())
                            .bytes())
                    .isGreaterThanOrEqualTo(bytes.length);
        }
    }

    @Test
    void ofJson_commas_countOnlyOutsideStrings() {
        String zeros = "0,".repeat(1000);

        assertThat(json("[" + zeros + "0]").bytes()).isGreaterThan(64_000);
        assertThat(json("[\"\\\"" + zeros + "\"]").bytes()).isLessThan(16_000);
    }

    @Test
    void ops_nestedInEitherForm_areCounted() {
        Footprint json =
                json("{\"operations\": [{\"name\": \"operations\", \"x\": [{}, {\"operations\": [{}, {}]}]}]}");
        RunRequest.Builder request = RunRequest.newBuilder();
        request.getProgramBuilder()
                .getModuleBuilder()
                .addAllOperations(Collections.nCopies(3, Operation.getDefaultInstance()));

        for (Footprint three :
                List.of(json, Footprint.ofProto(request.build().toByteString(), RunRequest.getDescriptor()))) {
            three.checkOps(3);
            assertThatThrownBy(() -> three.checkOps(2)).hasMessage("the program has 3 ops, but kiln.max-ops is 2");
        }
    }

    private static Footprint json(String text) {
        return Footprint.ofJson(UTF_8.encode(text));
    }
}
