package dev.kiln.engine.service;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.kiln.engine.caller.Caller;
import dev.kiln.v1.Attribute;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.ModuleDef;
import dev.kiln.v1.Operation;
import dev.kiln.v1.Program;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SourceTest {
    @Test
    void digest_mapInAnotherOrder_isTheSame() {
        assertThat(digest("a", "b", "c")).isEqualTo(digest("c", "a", "b")).isNotEqualTo(digest("a", "b", "d"));
    }

    @Test
    void artifactId_eachOption_changesIt() {
        Program program = Program.newBuilder().setMlirText("module {}").build();
        List<CompileOptions> choices = new ArrayList<>(List.of(CompileOptions.getDefaultInstance()));
        for (FieldDescriptor field : CompileOptions.getDescriptor().getFields()) {
            Object value = switch (field.getJavaType()) {
                case BOOLEAN -> true;
                case STRING -> "cse";
                case ENUM -> field.getEnumType().getValues().getLast();
                default -> 1;
            };
            choices.add(CompileOptions.newBuilder()
                    .setField(field, field.isRepeated() ? List.of(value) : value)
                    .build());
        }

        assertThat(choices.stream()
                        .map(options ->
                                Source.of(Caller.ANONYMOUS, program, options).artifactId("sm_80", options)))
                .doesNotHaveDuplicates();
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
                                .build())
                .digest();
    }
}
