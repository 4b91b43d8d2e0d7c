package dev.kiln.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.gson.JsonParser;
import dev.kiln.sdk.Npy;
import dev.kiln.sdk.Tensor;
import dev.kiln.testing.TestServer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands, called in this JVM, against the shared server. */
class CommandLineTest {
    private static final String BAD =
            "func.func @main(%x: i32) {\r\n\t// é\r\n\t%y = arith.addf %x, %x : i32\r\n\treturn\r\n}\r\n";

    @TempDir
    Path directory;

    @SuppressWarnings("ArrayRecordComponent")
    private record Ended(int code, byte[] bytes, String errors) {
        String output() {
            assertThat(code).as(errors).isZero();
            return new String(bytes, UTF_8);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"text", "bytecode", "json", "binary"})
    void compileAndRun_eachFormFromStandardInput_giveTheSameAnswers(String form) {
        byte[] program = kiln("convert", example("saxpy.mlir"), "--to", form).bytes();

        assertThat(piped(program, "compile", "-", "--chip", "sm_90").output())
                .isEqualTo(kiln("compile", example("saxpy.mlir"), "--chip", "sm_90")
                        .output())
                .contains(".target sm_90", ".entry saxpy");
        assertThat(piped(program, "run", "-", "-2.5", "[1, 2]", "ones:2").output())
                .isEqualTo("arg2: f32[2] = -1.5 -4\n");
    }

    @Test
    void compile_invalidTextSavedOnWindows_showsFileLineSourceAndCaret() throws IOException {
        String file = write("bad.mlir", "\uFEFF" + BAD);
        Ended ended = kiln("compile", file);

        assertThat(ended.code()).isEqualTo(1);
        assertThat(ended.bytes()).isEmpty();
        assertThat(ended.errors())
                .startsWith(file + ":3:7: error: 'arith.addf' op")
                .endsWith("    3 | \t%y = arith.addf %x, %x : i32\n      | \t     ^\n");
    }

    @Test
    void compile_invalidWithJson_printsTheStatus() {
        Ended ended = piped(BAD.getBytes(UTF_8), "compile", "-", "--json");
        var status = JsonParser.parseString(new String(ended.bytes(), UTF_8)).getAsJsonObject();

        assertThat(ended.code()).isEqualTo(1);
        assertThat(status.get("details").toString()).contains("\"INVALID_PROGRAM\"", "\"line\":3");
    }

    @Test
    void compile_withLineInfo_marksLinesAndChangesNoInstruction() {
        String plain = kiln("compile", example("parallel_exp.mlir")).output();
        String marked =
                kiln("compile", example("parallel_exp.mlir"), "--line-info").output();

        assertThat(marked).containsPattern("\\.file\\s+1 \"<input>\"").containsPattern("\\.loc\\s+1 9 ");
        assertThat(instructions(marked)).isNotEmpty().containsExactlyInAnyOrderElementsOf(instructions(plain));
    }

    @Test
    void compile_withLineInfo_givesVectorLoadsAndStoresTheirOwnLines() throws IOException {
        List<String> source = Files.readAllLines(Path.of(example("planned.mlir")));
        String ptx = kiln("compile", example("planned.mlir"), "--line-info").output();
        List<String> origins = Pattern.compile("(?s)\\.loc\\s+1 (\\d+) (?:(?!\\.loc).)*?(ld|st)\\.global\\.v4")
                .matcher(ptx.substring(ptx.indexOf(".entry axpy")))
                .results()
                .map(found -> source.get(Integer.parseInt(found.group(1)) - 1))
                .toList();

        assertThat(origins).hasSize(3).allMatch(line -> line.matches(".*affine\\.(load|store) .*"));
    }

    @Test
    void compileAndRun_sequentialLoop_hasAKernelOnlyWithParallelize() throws IOException {
        String file = write("double.mlir", """
                func.func @main(%x: memref<3xf8E5M2>) {
                  affine.for %i = 0 to 3 {
                    %v = affine.load %x[%i] : memref<3xf8E5M2>
                    %w = arith.addf %v, %v : f8E5M2
                    affine.store %w, %x[%i] : memref<3xf8E5M2>
                  }
                  return
                }
                """);

        assertThat(kiln("run", file, "1,2,3").errors()).contains(file + ":2:3: remark:", "parallelize");
        assertThat(kiln("compile", file, "--parallelize").output()).contains(".entry");
        kiln("run", file, "1,2,3", "--parallelize", "--out", directory.toString())
                .output();
        assertThat(Npy.read(directory.resolve("arg0.npy"))).isEqualTo(Tensor.of(new float[] {2, 4, 6}));
    }

    /** A block of 1024 threads leaves each 64 registers, and 100 sums are live across the loop. */
    @Test
    void run_withProfile_warnsOfSpillsAndASmallGrid() throws IOException {
        String file = write("spills.mlir", """
                func.func @main(%x: memref<?xf32>, %n: index) {
                  %c0 = arith.constant 0 : index
                  %c1 = arith.constant 1 : index
                  %all = arith.constant 1024 : index
                  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                      threads(%t, %ty, %tz) in (%sx = %all, %sy = %c1, %sz = %c1) {
                    %mine = affine.apply affine_map<(t) -> (t * 100)>(%t)
                    %first = vector.load %x[%mine] : memref<?xf32>, vector<100xf32>
                    %last = scf.for %i = %c0 to %n step %c1 iter_args(%v = %first) -> vector<100xf32> {
                      %next = arith.mulf %v, %v : vector<100xf32>
                      scf.yield %next : vector<100xf32>
                    }
                    vector.store %last, %x[%mine] : memref<?xf32>, vector<100xf32>
                    gpu.terminator
                  }
                  return
                }
                """);

        Ended ended = kiln("run", file, "ones:102400", "3", "--device", "cpu", "--profile", "--tune-for-chip", "sm_80");

        assertThat(ended.output()).containsPattern("main_kernel +5 +1 +1 +1024 +819200 ");
        assertThat(ended.errors()).contains(file + ":5:3: warning: @main_kernel spills", "at most 1 of 108");
    }

    @Test
    void compile_toACubin_writesAnElfFileAndTellsTheRegisters() {
        Ended ended = kiln("compile", example("saxpy.mlir"), "--cubin");

        assertThat(ended.output()).startsWith("\u007FELF");
        assertThat(ended.errors()).matches("saxpy: \\d+ registers, 0 bytes spilled\n");
    }

    @Test
    void run_symmetricMatrixAndF64Vector_writesTheProduct() throws IOException {
        Npy.write(Tensor.of(new double[] {1, 10, 100, 1000, 10_000}), directory.resolve("x.npy"));
        String y = write("y.MTX", "%%MatrixMarket matrix array integer general\n5 1\n1\n2\n3\n4\n5\n");
        Path out = directory.resolve("new/results");

        kiln("run", example("coo_spmv.mlir"), matrix(), directory + "/x.npy", y, "--out", out.toString())
                .output();

        assertThat(Npy.read(out.resolve("arg4.npy"))).isEqualTo(Tensor.of(new float[] {-7, -79, -807, -8096, 19_005}));
    }

    @Test
    void run_archivesAndAColumn_areAMatrixAndItsVectors() throws IOException {
        Npy.write(Tensor.of(new double[] {1, 1e-60, 1, 1, 1, 1}).withShape(6, 1), directory.resolve("x.npy"));

        Ended product = kiln("run", example("coo_spmv.mlir"), scipy("csr.npz"), directory + "/x.npy", "zeros:4");

        assertThat(product.output()).isEqualTo("arg4: f32[4] = 3 4 11 7\n");
        assertThat(product.errors()).isEmpty();
        assertThat(kiln("run", example("softmax.mlir"), scipy("dense.npz:y")).output())
                .startsWith("result0: f32[4, 6] = 0.1926");
        assertThat(kiln("run", example("softmax.mlir"), scipy("dense.npz")).errors())
                .contains("has the arrays [x, y]; name one");
    }

    @Test
    void run_matrixOfAnotherSizeThanItsVectors_warns() {
        Ended ended = kiln("run", example("coo_spmv.mlir"), scipy("unsigned.mtx"), "ones:7", "zeros:4");

        assertThat(ended.output()).isEqualTo("arg4: f32[4] = 3 7 11 7\n");
        assertThat(ended.errors()).contains("warning: ", "unsigned.mtx is 4 x 6", "[7, 4]");
    }

    @Test
    void run_fileOfSeveralPrograms_saysSoAndTakesThePartThatIsNamed() throws IOException {
        String file =
                write("two.mlir", "\uFEFFfunc.func @main(%x: i8) -> i8 { return %x : i8 }\r\n\r\n// -----\r\n" + BAD);

        assertThat(kiln("run", file, "1").errors()).contains("holds 2 programs", "--part N");
        assertThat(kiln("run", file, "5", "--part", "1").output()).isEqualTo("result0: i8 = 5\n");
        assertThat(kiln("compile", file, "--part", "2").errors()).startsWith(file + ":6:7: error: 'arith.addf' op");
        assertThat(kiln("compile", file, "--part", "3").errors()).contains("there is no part 3");
    }

    @Test
    void run_matrixForADenseTensor_writesTheResult() throws IOException {
        kiln("run", example("softmax.mlir"), matrix(), "--out", directory.toString())
                .output();

        Tensor result = Npy.read(directory.resolve("result0.npy"));
        assertThat(result.shape()).containsExactly(5, 5);
        assertThat(result.toDoubleArray()[1]).isCloseTo(Math.exp(-1) / (Math.exp(2) + Math.exp(-1) + 3), within(1e-7));
    }

    @Test
    void run_argumentsTooLargeForOneCall_goThroughAWorkspace() throws IOException {
        int count = 4_500_000;
        String shown = kiln(
                        "run",
                        example("parallel_exp.mlir"),
                        "zeros:2x" + count / 2,
                        "zeros:2x" + count / 2,
                        "-o",
                        directory.toString())
                .output();

        float[] ones = new float[count];
        Arrays.fill(ones, 1);
        assertThat(shown).isEqualTo("arg1: f32[2, 2250000] = 1 1 1 1 1 1 ... 1 1 1 1 1 1\n");
        assertThat(Npy.read(directory.resolve("arg1.npy")))
                .isEqualTo(Tensor.of(ones).withShape(2, count / 2));
    }

    @Test
    void run_integersAbove2To53_keepEveryBit() {
        String program =
                "func.func @same(%a: i64, %b: ui64, %c: i1) -> (i64, ui64, i1) { return %a, %b, %c : i64, ui64, i1 }";

        assertThat(piped(
                                program.getBytes(UTF_8),
                                "run",
                                "-",
                                "--entry",
                                "same",
                                "9007199254740993",
                                "18446744073709551615",
                                "true")
                        .output())
                .isEqualTo("result0: i64 = 9007199254740993\nresult1: ui64 = 18446744073709551615\nresult2: i1 = 1\n");
    }

    @Test
    void run_failedAssertion_keepsWhatWasPrinted() {
        Ended ended = piped("""
            func.func @main(%ok: i1) {
              vector.print str "so far\\n"
              cf.assert %ok, "not ok"
              return
            }""".getBytes(UTF_8), "run", "-", "false");

        assertThat(ended.code()).isEqualTo(1);
        assertThat(new String(ended.bytes(), UTF_8)).isEqualTo("so far\n");
        assertThat(ended.errors()).contains("<stdin>:3:3: error: ", "not ok");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        1 | run $saxpy.mlir 2 [1]               | takes 3 argument(s), (f32, memref<?xf32>, memref<?xf32>), but the command line fills 2
        1 | run $saxpy.mlir 1e39 [1] [1]        | 1e39 cannot be argument 0 of @main, a f32: element 0 has 1.0E39, which f32 has no room for
        1 | run $saxpy.mlir 2 [[1,2],[3,4]] [1] | its shape is [2, 2]
        1 | run $saxpy.mlir 2 [[1],[2,3]] [1]   | whose rows are equally long
        1 | run $saxpy.mlir 2,5 [1] [1]         | 2,5 cannot be argument 0 of @main, a f32: its shape is [2]
        1 | run $saxpy.mlir two [1] [1]         | 'two' is not a number
        1 | run $saxpy.mlir 2 missing.npy [1]   | missing.npy: no such file
        1 | run $saxpy.mlir 2 data.CSV [1]      | numpy.loadtxt
        1 | run $thread_ids.mlir [0,1,2,2.5]    | 2.5 is not an integer that index holds
        1 | run $saxpy.mlir --entry other       | has no function @other; it has [main]
        1 | compile $saxpy.mlir --chip sm_1     | sm_1
        1 | compile $saxpy.mlir --module other  | the program has [kernels]
        1 | compile missing.mlir                | missing.mlir: no such file
        1 | ops no_such_word                    | no op has 'no_such_word'
        2 | compile $saxpy.mlir --chop sm_90    | --chip
        2 | convert                             | Missing required parameter: 'FILE'
        3 | run $thread_ids.json --device cuda:99 | cuda:99
        """)
    void command_withAMistake_saysWhatAndExitsWithItsCode(int code, String command, String message) {
        Ended ended = kiln(Arrays.stream(command.split(" "))
                .map(word -> word.startsWith("$") ? example(word.substring(1)) : word)
                .toArray(String[]::new));

        assertThat(ended.errors()).contains(message).doesNotContain("\tat ");
        assertThat(ended.code()).isEqualTo(code);
    }

    @Test
    void opsAndDevices_asTextAndJson_listWhatTheServerHas() {
        assertThat(kiln("ops", "gpu").output().lines())
                .allMatch(line -> line.startsWith("gpu."))
                .hasSizeGreaterThan(50);
        assertThat(kiln("ops", "SOFTMAX").output()).contains("linalg.softmax");
        assertThat(kiln("ops", "gpu.thread_id").output()).containsPattern("dimension +one +x, y, z");
        assertThat(kiln("ops", "gpu.thread_id", "--json").output()).contains("\"name\": \"upper_bound\"");
        assertThat(kiln("devices").output()).containsPattern("(?m)^cpu ");
        assertThat(kiln("devices", "--json").output()).contains("\"defaultChip\": \"sm_80\"");
    }

    private static List<String> instructions(String ptx) {
        return ptx.lines()
                .filter(line -> line.matches("\t[a-z].*"))
                .map(line -> line.split("\\s+", -1)[1])
                .toList();
    }

    private String write(String name, String text) throws IOException {
        return Files.writeString(directory.resolve(name), text).toString();
    }

    private static String example(String name) {
        return TestServer.root().resolve("examples/programs").resolve(name).toString();
    }

    private static String scipy(String name) {
        return TestServer.root() + "/client-sdk/sdk/src/test/resources/scipy/" + name;
    }

    private static String matrix() {
        return TestServer.root().resolve("examples/data/springs.mtx").toString();
    }

    private static Ended kiln(String... words) {
        return piped(new byte[0], words);
    }

    private static Ended piped(byte[] input, String... words) {
        String[] all = Stream.concat(
                        Arrays.stream(words),
                        Stream.of("--server", TestServer.shared().grpcAddress()))
                .toArray(String[]::new);
        var out = new ByteArrayOutputStream();
        var errors = new ByteArrayOutputStream();
        InputStream oldIn = System.in;
        PrintStream oldOut = System.out;
        PrintStream oldErrors = System.err;
        System.setIn(new ByteArrayInputStream(input));
        System.setOut(new PrintStream(out, true, UTF_8));
        System.setErr(new PrintStream(errors, true, UTF_8));
        try {
            return new Ended(Main.execute(all), out.toByteArray(), errors.toString(UTF_8));
        } finally {
            System.setIn(oldIn);
            System.setOut(oldOut);
            System.setErr(oldErrors);
        }
    }
}
