package dev.kiln.compiler;

import static dev.kiln.compiler.TestCompiler.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Limits;
import dev.kiln.v1.Program;
import dev.kiln.v1.ProgramForm;
import java.nio.file.Path;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest {
    @AutoClose
    private static final Compiler COMPILER = new Compiler(Path.of(TestCompiler.tool("KILN_LIBDEVICE")));

    @BeforeAll
    static void limit() {
        Limits limits = Limits.newBuilder()
                .setMaxOps(20)
                .setMaxNesting(4)
                .setMaxVectorElements(64)
                .setMaxConstantBytes(1000)
                .build();
        COMPILER.supervise(limits, _ -> {});
    }

    private static String refusal(Runnable work) {
        Failure failure = catchThrowableOfType(Failure.class, work::run);
        assertThat(failure).isNotNull();
        assertThat(failure.reason()).as(failure.getMessage()).isEqualTo(Reason.PROGRAM_TOO_LARGE);
        return failure.getMessage();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            func.func @f(%v: vector<8x$xf32>) { return }                                        |   8 | max-vector-size
            func.func @f() { %v = ub.poison : vector<$xi8> return }                             |  64 | max-vector-size
            func.func @f() { %t = arith.constant sparse<0, 1.0> : tensor<$xf32> return }        | 250 | max-constant-size
            memref.global @a : memref<$xcomplex<f32>> memref.global @b : memref<25xindex>       | 100 | max-constant-size
            llvm.mlir.global @g() : !llvm.array<$ x struct<(i16, array<2 x f32>)>>              | 100 | max-constant-size
            """)
    void verify_oneStepPastALimit_namesIt(String template, int most, String setting) {
        assertThat(COMPILER.verify(text(template.replace("$", "" + most))).getDiagnosticsList())
                .isEmpty();
        for (long past : new long[] {most + 1, 1L << 31}) {
            assertThat(refusal(() -> COMPILER.verify(text(template.replace("$", "" + past)))))
                    .contains("kiln." + setting, "' op ");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "func.func @f() { %t = arith.constant dense<1.0> : tensor<1000000000xf32> return }",
                "memref.global constant @g : memref<1000000000xf32> = dense<1.0>"
            })
    void compile_aSplatConstant_countsForNothing(String program) {
        assertThat(COMPILER.compile(text(program), "", CompileOptions.getDefaultInstance())
                        .getModulesList())
                .isEmpty();
    }

    @Test
    void verify_tooManyOps_namesTheLimitInEachForm() {
        IntFunction<Program> ops = count -> text("func.func @f() {" + "gpu.wait\n".repeat(count - 2) + "return }");
        Program.Builder messages = COMPILER.convert(ops.apply(20), ProgramForm.PROGRAM_FORM_MODULE).toBuilder();
        messages.getModuleBuilder().addOperationsBuilder().setName("never.read");

        assertThat(refusal(() -> COMPILER.verify(ops.apply(21)))).contains("21 ops", "kiln.max-ops");
        assertThat(refusal(() -> COMPILER.verify(messages.build()))).contains("21 ops", "kiln.max-ops");
    }

    @Test
    void compile_pipelineMakesTooManyOps_namesTheLimit() {
        Program program = text("func.func @f() { affine.for %i = 0 to 100 { gpu.wait } return }");
        CompileOptions unroll = CompileOptions.newBuilder()
                .setPipeline("func.func(affine-loop-unroll{unroll-factor=50})")
                .build();

        assertThat(refusal(() -> COMPILER.compile(program, "", unroll))).contains("kiln.max-ops");
    }

    @Test
    void verify_tooDeep_namesTheLimitEvenWhereTheParserWouldOverflow() {
        IntFunction<Program> deep = depth -> text("module {".repeat(depth + 1) + "}".repeat(depth + 1));
        String brackets = "({[<".repeat(10);

        assertThat(COMPILER.verify(deep.apply(4)).getDiagnosticsList()).isEmpty();
        assertThat(COMPILER.verify(text("// " + brackets + "\nmodule attributes {a.b = \"\\\"" + brackets + "\"} {}"))
                        .getDiagnosticsList())
                .isEmpty();
        assertThat(refusal(() -> COMPILER.verify(deep.apply(5)))).contains("kiln.max-nesting");
        assertThat(refusal(() -> COMPILER.verify(deep.apply(1_000_000)))).contains("line 1", "kiln.max-nesting");
    }
}
