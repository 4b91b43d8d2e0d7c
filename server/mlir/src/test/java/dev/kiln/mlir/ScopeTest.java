package dev.kiln.mlir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ScopeTest {
    private static final byte[] COPY = """
            func.func @copy(%from: memref<f32>, %to: memref<f32>) {
              %v = memref.load %from[] : memref<f32>
              memref.store %v, %to[] : memref<f32>
              return
            }
            """.getBytes(UTF_8);

    @AutoClose
    private final Context context = new Context(List.of("func"));

    @Test
    void handle_afterItsScopeIsClosed_throws() {
        Operation module;
        try (Scope scope = context.open()) {
            module = scope.parseModule(COPY, "copy.mlir");
        }

        assertThatThrownBy(module::name).hasMessage("the MLIR scope is closed");
    }

    @Test
    void parseModule_badText_throwsWithThePlace() {
        try (Scope scope = context.open()) {
            MlirException error = catchThrowableOfType(
                    MlirException.class, () -> scope.parseModule("\n  ?".getBytes(UTF_8), "bad.mlir"));

            assertThat(error.diagnostics().getFirst().place().file()).isEqualTo("bad.mlir");
        }
    }

    @Test
    void type_askedWhatItsKindLacks_throws() {
        try (Scope scope = context.open()) {
            assertThatThrownBy(() -> scope.type("f32").shape()).hasMessage("f32 is not ranked");
            assertThatThrownBy(() -> scope.attribute("\"text\"").asLong()).isInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void erase_opWithUsers_throws() {
        try (Scope scope = context.open()) {
            Operation load =
                    scope.parseModule(COPY, "copy.mlir").walk("memref.load").getFirst();

            assertThatThrownBy(load::erase).hasMessage("memref.load still has users");
        }
    }

    @Test
    void effectsOn_operands_tellsReadsFromWrites() {
        try (Scope scope = context.open()) {
            Operation module = scope.parseModule(COPY, "copy.mlir");
            Operation load = module.walk("memref.load").getFirst();
            Operation store = module.walk("memref.store").getFirst();

            assertThat(load.effectsOn(load.operand(0))).isEqualTo(new Operation.Effects(true, false, false));
            assertThat(store.effectsOn(store.operand(1))).isEqualTo(new Operation.Effects(false, true, false));
            assertThat(store.effectsOn(load.operand(0)).accesses()).isFalse();
        }
    }
}
