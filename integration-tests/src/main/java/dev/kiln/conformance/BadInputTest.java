package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.JsonFormat;
import dev.kiln.examples.MatrixMultiply;
import dev.kiln.examples.ParallelSum;
import dev.kiln.examples.Saxpy;
import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.v1.RunRequest;
import io.grpc.Status;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests that are refused before any device matters. Each names its cause and place, and the server stays up. */
class BadInputTest {
    @AfterEach
    void serverStillWorks() {
        assertValues(
                Kiln.CLIENT
                        .run(ParallelSum.program(), Tensor.of(new float[] {1, 2}))
                        .result(0),
                3);
    }

    @Test
    void compile_wrongTypeFromABuilder_pointsAtTheJavaLine() {
        ModuleBuilder module = ModuleBuilder.create();
        int before = new Throwable().getStackTrace()[0].getLineNumber();
        module.function("main", f -> f.add(Arith.addf(f.addArgument(i32), f.addArgument(i32))));

        KilnException error = refused(
                "INVALID_PROGRAM",
                () -> Kiln.CLIENT.compile(module.build()),
                "BadInputTest.java:" + (before + 1),
                "arith.addf",
                "i32");

        assertThat(error.diagnostics().get(0).getOpPath())
                .isEqualTo("operations[0].regions[0].blocks[0].operations[0]");
    }

    /** Each case spoils the first such text of the JSON body for thread_ids. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu.thread_id       | gpu.thread_idx       | gpu.thread_idx
        gpu.thread_id       | nope.op              | nope.op
        "gridSizeY"         | "gridY"              | gridY
        "upper_bound"       | "upperBound"         | upperBound
        "stringValue": "x"  | "stringValue": "w"   | dimension
        "intValue": 4       | "stringValue": "4"   | upper_bound
        "ids": ["four"]     | "ids": ["five"]      | five
        "ids": ["four"]     | "ids": []            | blockSizeX
        "id": "four"        | "id": "one"          | one
        4 : index           | 4.0 : f32            | f32
        kernels::ids        | kernels::missing     | missing
        """)
    void compile_spoiltMessage_namesTheCauseAndTheOp(String right, String wrong, String named) throws IOException {
        RunRequest.Builder body = RunRequest.newBuilder();
        JsonFormat.parser().merge(SamplesTest.file("thread_ids.json").replaceFirst(Pattern.quote(right), wrong), body);

        KilnException error =
                refused("INVALID_PROGRAM", () -> Kiln.CLIENT.compile(Program.forProto(body.getProgram())), named);

        assertThat(error.diagnostics().get(0).getOpPath()).matches("operations\\[\\d]\\.regions.*");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        %r = arith.plus %a, %a : f32    | arith.plus
        %r = arith.addf %a, %b : f32    | undeclared
        %r = arith.addi %a, %a : f32    | arith.addi
        %r = arith.addf %a, %a : f64    | f64
        %r = arith.addf %a %a : f32     | ','
        """)
    void compile_spoiltText_namesTheCauseAndTheLine(String op, String named) {
        Program program = Program.forText("func.func @main(%a: f32) {\n\n  " + op + "\n  return\n}");
        refused("INVALID_PROGRAM", () -> Kiln.CLIENT.compile(program), "<input>:3:", named);
    }

    @Test
    void compile_brokenBytecode_isRefused() {
        refused(
                "INVALID_PROGRAM",
                () -> Kiln.CLIENT.compile(Program.forBytecode(new byte[] {'M', 'L', (byte) 0xef, 'R', 13})));
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm_999", "sm_50", "gfx90a"})
    void compile_unknownChip_listsTheKnownOnes(String chip) {
        refused("UNKNOWN_CHIP", () -> Kiln.CLIENT.compile(Saxpy.program(), chip), chip, "sm_80");
    }

    static Stream<Arguments> misfits() {
        Tensor six = Tensor.of(new float[6]).withShape(1, 6);
        Tensor twelve = Tensor.of(new float[12]).withShape(1, 12);
        return Stream.of(
                Arguments.of("3", List.of(six, twelve)),
                Arguments.of(
                        "f64", List.of(six, twelve, Tensor.of(new double[8]).withShape(1, 8))),
                Arguments.of("memref<?x8xf32>", List.of(six, twelve, Tensor.of(new float[8]))),
                Arguments.of("memref<?x8xf32>", List.of(six, twelve, twelve)),
                Arguments.of("memref<?x8xf32>", List.of(six, twelve, Tensor.scalar(f32, 1))),
                Arguments.of("memref<?x8xf32>", List.of(six, twelve, Argument.sameAs(0))));
    }

    @ParameterizedTest
    @MethodSource("misfits")
    void run_argumentsThatDoNotFit_areNamed(String named, List<Argument> arguments) {
        refused(
                "ARGUMENT_MISMATCH",
                () -> Kiln.CLIENT.run(Call.forProgram(MatrixMultiply.program()).withArguments(arguments)),
                "argument",
                named);
    }

    @Test
    void run_unknownEntry_isNamed() {
        refused(
                "UNKNOWN_ENTRY",
                () -> Kiln.CLIENT.run(Call.forProgram(Saxpy.program()).withEntry("mian")),
                "mian");
    }

    @Test
    void run_deviceThatTheNodeLacks_isNeverReplacedByAnother() {
        int gpus = Kiln.CLIENT.capabilities().getDevicesCount() - 1;
        Call call = Call.forProgram(ParallelSum.program())
                .withArguments(Tensor.of(new float[1]))
                .withDevice(gpus == 0 ? "cuda" : "cuda:" + gpus);
        Kiln.fails(Status.Code.FAILED_PRECONDITION, "DEVICE_NOT_AVAILABLE", () -> Kiln.CLIENT.run(call), "cuda");
    }

    @Test
    void run_gpuOnlyInstructionOnTheCpu_isAClearError() {
        Program program = mlir("""
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                gpu.func @k(%out: memref<i32>) kernel {
                  %id = llvm.inline_asm has_side_effects "mov.u32 $0, %smid;", "=r" : () -> i32
                  memref.store %id, %out[] : memref<i32>
                  gpu.return
                }
              }
              func.func @main(%out: memref<i32>) {
                %c1 = arith.constant 1 : index
                gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
                    args(%out : memref<i32>)
                return
              }
            }""");
        assertThat(Kiln.ptx(program, "sm_80")).contains("%smid");
        Call call = Call.forProgram(program).withDevice("cpu").withArguments(Tensor.scalar(i32, 0));
        assertThat(refused("UNSUPPORTED_PROGRAM", () -> Kiln.CLIENT.run(call)))
                .message()
                .containsIgnoringCase("cpu");
    }
}
