package dev.kiln.conformance;

import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Resources;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.Workspace;
import dev.kiln.v1.Diagnostic;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each kind of mistake, planted, and beside it the right program that differs least. */
class SanitizerTest {
    private static final Pattern CHOICE = Pattern.compile("\\{\\{(.*?)\\|(.*?)}}(?!})");
    private static final Pattern SIZES = Pattern.compile("^@ (\\S+) (\\S+)\n");

    private static final String FUNCTION = """
        #shared = #gpu.address_space<workgroup>
        !G = memref<128xf32>
        !F = memref<4xi32>
        !S = memref<64xf32, #shared>
        !P = memref<4xf32, #gpu.address_space<private>>
        !Barrier = !nvgpu.mbarrier.group<memorySpace = #shared>
        !Map = !nvgpu.tensormap.descriptor<tensor = !S, swizzle = none, l2promo = none, oob = zero, interleave = none>
        func.func @main(%x: !G, %out: !G, %flags: !F) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c32 = arith.constant 32 : index
          %c64 = arith.constant 64 : index
          %one = arith.constant 1.0 : f32
          $BODY
          return
        }""";

    private static final String KERNEL = """
        %any = memref.cast %x : !G to memref<*xf32>
        %map = nvgpu.tma.create.descriptor %any box[%c64] : memref<*xf32> -> !Map
        %blocks = arith.constant $BLOCKS : index
        %threads = arith.constant $THREADS : index
        %dynamic = arith.constant 128 : i32
        gpu.launch blocks(%b, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
            threads(%t, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %dynamic
            workgroup(%s : !S) private(%p : !P) {
          %step = arith.constant 1 : i32
          %all_lanes = arith.constant -1 : i32
          %even = arith.constant false
          %i = affine.apply affine_map<(b, t) -> (b * $THREADS + t)>(%b, %t)
          %next = affine.apply affine_map<(t) -> ((t + 1) mod 64)>(%t)
          %first = arith.cmpi eq, %t, %c0 : index
          %number = arith.index_cast %i : index to i32
          %mine = arith.sitofp %number : i32 to f32
          $BODY
          gpu.terminator
        }""";

    record Planted(String name, String says, String body) {
        /** The first choices make the mistake, and the second its twin. */
        String text(int choice) {
            String chosen = CHOICE.matcher(body).replaceAll(match -> Matcher.quoteReplacement(match.group(choice)));
            String marked = chosen.replace("  <- ", " // <- ");
            if (marked.startsWith("host\n")) {
                return Kiln.fill(FUNCTION, "BODY", marked.substring("host".length()));
            }
            Matcher sizes = SIZES.matcher(marked.startsWith("@") ? marked : "@ 1 64\n" + marked);
            assertThat(sizes.find()).isTrue();
            String kernel = Kiln.fill(KERNEL, "BLOCKS", sizes.group(1), "THREADS", sizes.group(2));
            return Kiln.fill(FUNCTION, "BODY", Kiln.fill(kernel, "BODY", sizes.replaceFirst("")));
        }

        OptionalInt line(String mark) {
            List<String> lines = text(1).lines().toList();
            return IntStream.rangeClosed(1, lines.size())
                    .filter(line -> lines.get(line - 1).contains("<- " + mark))
                    .findFirst();
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Planted> planted() {
        return Pattern.compile("\n\n== ")
                .splitAsStream(Resources.text(SanitizerTest.class, "planted.txt"))
                .skip(1)
                .map(text -> text.split("\n(== )?", 3))
                .map(parts -> new Planted(parts[0], parts[1], parts[2]));
    }

    static Planted named(String name) {
        return planted().filter(each -> each.name.equals(name)).findFirst().orElseThrow();
    }

    private static Call call(String text) {
        return Call.forProgram(Program.forText(text))
                .withArguments(whole(new Random(7), 99, "f32", 128), poisoned("f32", 128), Tensor.of(new int[4]));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("planted")
    void sanitize_ofAMistake_failsAtItsOp(Planted planted) {
        KilnException error = refused(
                "PROGRAM_FAILED", () -> Kiln.CLIENT.run(call(planted.text(1)).withSanitize()), planted.says);

        Diagnostic found = error.diagnostics().getFirst();
        planted.line("error")
                .ifPresent(line -> assertThat(found.getLocation().getLine())
                        .as(error.toString())
                        .isEqualTo(line));
        planted.line("note")
                .ifPresent(line -> assertThat(found.getNotes(0).getLocation().getLine())
                        .as(error.toString())
                        .isEqualTo(line));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("planted")
    void sanitize_ofTheRightTwin_givesWhatAPlainRunDoes(Planted planted) {
        Call call = call(planted.text(2));

        RunResult sanitized = Kiln.CLIENT.run(call.withSanitize());

        assertThat(sanitized.device()).isEqualTo("cpu");
        assertThat(sanitized.toProto().getUpdatedArgumentsMap())
                .isEqualTo(Kiln.CLIENT.run(call.withDevice("cpu")).toProto().getUpdatedArgumentsMap());
    }

    @Test
    void sanitize_ofAProgramBuiltInJava_pointsAtItsLine() {
        ModuleBuilder module = ModuleBuilder.create();
        int line = new Throwable().getStackTrace()[0].getLineNumber();
        module.function("main", f -> {
            Value x = f.addArgument(Type.memref(Type.index, 4));
            Value first = f.index(0);
            f.parallel(f.dim(x, 0), (body, i) -> body.store(i, x, first));
        });
        Call call = Call.forProgram(module.build()).withArguments(Tensor.of(Type.index, new long[4]));

        KilnException error = refused("PROGRAM_FAILED", () -> Kiln.CLIENT.run(call.withSanitize()), "data race");

        assertThat(error.diagnostics().getFirst().getLocation().getFile()).endsWith("SanitizerTest.java");
        assertThat(error.diagnostics().getFirst().getLocation().getLine()).isEqualTo(line + 4);
    }

    @Test
    void sanitize_onAGpu_isRefusedWithItsRemedy() {
        Call call = call(named("a negative index").text(2)).withSanitize().withDevice("cuda");

        refused("INVALID_REQUEST", () -> Kiln.CLIENT.run(call), "only the CPU device", "name 'cpu' or no device");
    }

    @Test
    void sanitize_inAWorkspace_findsTheMistakeAndKeepsTheBuffers() {
        Planted planted = named("a global store past the end");
        try (Workspace workspace = Kiln.CLIENT.open("cpu")) {
            DeviceBuffer x = workspace.allocate(Type.f32, 128);
            DeviceBuffer out = workspace.allocate(Type.f32, 128);
            DeviceBuffer flags = workspace.allocate(Type.i32, 4);
            Call wrong = call(planted.text(1)).withArguments(x, out, flags);

            refused("PROGRAM_FAILED", () -> workspace.run(wrong.withSanitize()), planted.says);
            workspace.run(call(planted.text(2)).withArguments(x, out, flags).withSanitize());

            assertThat(Data.elements(out.download())).containsOnly(1);
        }
    }

    @Test
    void sanitize_ofAKernelThatPrintsAndAsserts_keepsItsOutputAndItsOwnError() {
        String body = """
            @ 1 2
            gpu.printf "thread %d\\n", %number : i32
            {{|cf.assert %first, "only the first may pass"}}
            gpu.barrier
            memref.store %mine, %out[%c0] : !G""";
        var planted = new Planted("", "", body);

        KilnException race = refused(
                "PROGRAM_FAILED", () -> Kiln.CLIENT.run(call(planted.text(1)).withSanitize()), "data race");
        refused(
                "PROGRAM_FAILED",
                () -> Kiln.CLIENT.run(call(planted.text(2)).withSanitize()),
                "only the first may pass");

        assertThat(race.stdout()).isEqualTo("thread 0\nthread 1\n");
    }

    @Test
    void sanitize_ofALoopThatLeavesAShortBuffer_namesTheThread() {
        Program program = mlir("""
            func.func @main(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
              affine.parallel (%i) = (0) to (symbol(%n)) {
                %v = affine.load %x[%i * 2] : memref<?xf32>
                affine.store %v, %y[%i] : memref<?xf32>
              }
              return
            }""");
        Call call = Call.forProgram(program).withArguments(poisoned("f32", 4), poisoned("f32", 3), Data.size(3));

        KilnException error = refused(
                "PROGRAM_FAILED",
                () -> Kiln.CLIENT.run(call.withSanitize()),
                "thread (2, 0, 0) reads index [4] of argument 0");

        Kiln.assertPointsAt(error, program, "affine.load");
    }
}
