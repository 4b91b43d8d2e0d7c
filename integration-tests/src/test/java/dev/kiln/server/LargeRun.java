package dev.kiln.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.JsonFormat;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.RunResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.Random;
import java.util.regex.Pattern;

/** A run that sums an array of many bytes, for any number of callers. Its outcome is "run", once the sum is checked, or an error's reason. */
final class LargeRun {
    private static final Pattern REASON = Pattern.compile("\"reason\": ?\"(\\w+)\"");
    private static final Program SUM = Program.forText("""
            func.func @main(%x: memref<?xi32>) -> i32 {
              %c0 = arith.constant 0 : index
              %n = memref.dim %x, %c0 : memref<?xi32>
              %sum = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addi") -> i32 {
                %v = affine.load %x[%i] : memref<?xi32>
                affine.yield %v : i32
              }
              return %sum : i32
            }
            """);

    private final Call call;
    private final byte[] json;
    private final int sum;

    LargeRun(int bytes, int seed) throws IOException {
        int[] values = new Random(seed).ints(bytes / Integer.BYTES).toArray();
        sum = Arrays.stream(values).sum();
        call = Call.forProgram(SUM).withDevice("cpu").withArguments(Tensor.of(values));
        json = JsonFormat.printer().print(call.toProto()).getBytes(UTF_8);
    }

    String send(KilnClient kiln) {
        try {
            assertThat(kiln.run(call).result(0).toLong()).isEqualTo(sum);
            return "run";
        } catch (KilnException e) {
            return e.reason().isEmpty() ? e.toString() : e.reason();
        }
    }

    /** A body whose length is not stated goes in chunks. */
    String post(RestClient rest, String token, boolean statesLength) throws Exception {
        var body = HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(json));
        HttpRequest.Builder request = rest.json("/v1/run", "")
                .POST(statesLength ? HttpRequest.BodyPublishers.fromPublisher(body, json.length) : body);
        HttpResponse<String> response =
                rest.send(token.isEmpty() ? request : request.header("Authorization", "Bearer " + token));
        if (response.statusCode() != 200) {
            return REASON.matcher(response.body())
                    .results()
                    .map(found -> found.group(1))
                    .findFirst()
                    .orElse(response.body());
        }
        RunResponse.Builder answer = RunResponse.newBuilder();
        JsonFormat.parser().merge(response.body(), answer);
        assertThat(Tensor.forProto(answer.getResults(0)).toLong()).isEqualTo(sum);
        return "run";
    }
}
