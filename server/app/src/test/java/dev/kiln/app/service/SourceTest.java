package dev.kiln.app.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.app.caller.Caller;
import dev.kiln.v1.Attribute;
import dev.kiln.v1.ModuleDef;
import dev.kiln.v1.Operation;
import dev.kiln.v1.Program;
import org.junit.jupiter.api.Test;

class SourceTest {
    @Test
    void digest_mapInAnotherOrder_isTheSame() {
        assertThat(digest("a", "b", "c")).isEqualTo(digest("c", "a", "b")).isNotEqualTo(digest("a", "b", "d"));
    }

    private static String digest(String... attributes) {
        Operation.Builder op = Operation.newBuilder();
        for (String name : attributes) {
            op.putAttributes(name, Attribute.getDefaultInstance());
        }
        return Source.of(
                        Caller.ANONYMOUS,
                        Program.newBuilder()
                                .setModule(ModuleDef.newBuilder().addOperations(op))
                                .build(),
                        "")
                .digest();
    }
}
