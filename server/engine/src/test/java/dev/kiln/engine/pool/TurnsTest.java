package dev.kiln.engine.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.engine.caller.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TurnsTest {
    private final Turns<String> turns = new Turns<>();

    /** An item's caller is its first letter. */
    private static Caller caller(String item) {
        return new Caller(item.substring(0, 1));
    }

    private void add(String... items) {
        Stream.of(items).forEach(item -> turns.addLast(caller(item), item));
    }

    @Test
    void start_oneAtATime_takesCallersInRotation() {
        add("a1", "a2", "a3", "a4", "b1", "b2", "c1");
        List<String> order = new ArrayList<>();

        for (String item = turns.start(_ -> true); item != null; item = turns.start(_ -> true)) {
            order.add(item);
            turns.finished(caller(item));
        }

        assertThat(order).containsExactly("a1", "b1", "c1", "a2", "b2", "a3", "a4");
    }

    @Test
    void start_oneCallersItemsAreSlow_prefersTheCallerWithFewerRunning() {
        add("a1", "a2", "b1", "b2", "b3");
        assertThat(turns.start(_ -> true)).isEqualTo("a1");

        for (String expected : List.of("b1", "b2", "b3")) {
            assertThat(turns.start(_ -> true)).isEqualTo(expected);
            turns.finished(caller(expected));
        }
    }
}
