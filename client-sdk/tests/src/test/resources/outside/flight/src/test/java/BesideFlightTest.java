import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Value;
import java.nio.ByteBuffer;
import org.apache.arrow.flight.Action;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Result;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.Test;

/** A Flight service that has a Kiln server do its work. */
class BesideFlightTest {
    @Test
    void action_ofAFlightServer_callsKiln() throws Exception {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> {
            Value x = f.addArgument(memref(f32, DYNAMIC));
            f.parallel(x.size(), (body, i) -> x.set(i, x.at(i).times(x.at(i))));
        });
        try (KilnClient kiln = KilnClient.forAddress(System.getenv("KILN_SERVER"));
                var allocator = new RootAllocator()) {
            var squares = new NoOpFlightProducer() {
                @Override
                public void doAction(CallContext context, Action action, StreamListener<Result> answer) {
                    Tensor x = Tensor.ofBytes(f32, ByteBuffer.wrap(action.getBody()));
                    answer.onNext(new Result(bytes(kiln.run(module.build(), x).argument(0))));
                    answer.onCompleted();
                }
            };
            try (FlightServer server = FlightServer.builder(allocator, Location.forGrpcInsecure("localhost", 0), squares)
                            .build()
                            .start();
                    FlightClient client = FlightClient.builder(allocator, server.getLocation()).build()) {
                var answers = client.doAction(new Action("square", bytes(Tensor.of(new float[] {1, -2, 3}))));

                assertArrayEquals(bytes(Tensor.of(new float[] {1, 4, 9})), answers.next().getBody());
            }
            var error = assertThrows(KilnException.class, () -> kiln.compile(Program.forText("nonsense")));
            assertEquals("INVALID_PROGRAM", error.reason());
            assertEquals(17, Runtime.version().feature());
        }
    }

    private static byte[] bytes(Tensor tensor) {
        return ByteBuffer.allocate(tensor.bytes().remaining()).put(tensor.bytes()).array();
    }
}
