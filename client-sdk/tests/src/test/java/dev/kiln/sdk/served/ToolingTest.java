package dev.kiln.sdk.served;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;
import static dev.kiln.sdk.Type.vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.examples.Sample;
import dev.kiln.sdk.AffineExpr;
import dev.kiln.sdk.AffineMap;
import dev.kiln.sdk.Attribute;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.IntegerSet;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Op;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.affine.ParallelOp;
import dev.kiln.sdk.dialect.arith.AddfOp;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.LaunchFuncOp;
import dev.kiln.sdk.dialect.gpu.ThreadIdOp;
import dev.kiln.sdk.dialect.linalg.GenericOp;
import dev.kiln.sdk.dialect.linalg.IteratorType;
import dev.kiln.sdk.dialect.linalg.Linalg;
import dev.kiln.sdk.dialect.linalg.MatmulOp;
import dev.kiln.sdk.dialect.shape.Shape;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.OpInfo;
import dev.kiln.v1.ProgramForm;
import dev.kiln.v1.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Verify, Convert and the compile options through the SDK, with programs that are read, edited and sent back. */
class ToolingTest {
    @AutoClose
    static final KilnClient KILN = KilnClient.forAddress(TestServer.shared().grpcAddress());

    @ParameterizedTest
    @MethodSource("dev.kiln.examples.Sample#all")
    void forProgram_textReadAndBuiltAgain_printsTheSame(Sample sample) throws IOException {
        Program program = example(sample.name());
        assertThat(text(read(program).build())).isEqualTo(text(program));
    }

    @Test
    void forProgram_convertedText_hasTypedFields() throws IOException {
        ModuleBuilder module = read(example("matrix_multiply"));
        ThreadIdOp thread = first(module, ThreadIdOp.class);
        assertThat(thread.dimension()).isEqualTo(Dimension.X);
        assertThat(thread.upperBound()).contains(1024L);
        assertThat(first(module, LaunchFuncOp.class).kernel()).isEqualTo(Symbol.of("kernels", "products"));

        ParallelOp loop = first(read(example("parallel_sum")), ParallelOp.class);
        assertThat(loop.reductions()).containsExactly(AtomicRMWKind.ADDF);
        assertThat(loop.upperBoundsGroups()).containsExactly(1L);
        assertThat(loop.upperBoundsMap()).isEqualTo(AffineMap.of(0, 1, AffineExpr.s(0)));
    }

    @Test
    void forProgram_editedAndSentBack_runsTheEdit() throws IOException {
        ModuleBuilder module = read(KILN.convert(example("saxpy"), ProgramForm.PROGRAM_FORM_MLIR_BYTECODE));
        for (Op<?> op : module.body().walk().toList()) {
            switch (op) {
                case AddfOp sum -> {
                    Block block = sum.opBlock().orElseThrow();
                    block.insertBefore(sum, b -> sum.result().replaceUsesWith(b.add(Arith.subf(sum.lhs(), sum.rhs()))));
                    block.remove(sum);
                }
                case ThreadIdOp thread -> thread.setUpperBound(256);
                default -> {}
            }
        }
        RunResult run = KILN.run(
                module.build(), Tensor.scalar(f32, 2), Tensor.of(new float[] {1, 2}), Tensor.of(new float[] {10, 30}));
        assertThat(run.argument(2).toFloatArray()).containsExactly(-8, -26);
        assertThat(KILN.compile(module.build())
                        .getModules(0)
                        .getKernels(0)
                        .getMaxBlockSize()
                        .getX())
                .isEqualTo(256);
    }

    @Test
    void builders_linalgGenericAndANamedOp_makeValidMlir() {
        Type matrix = memref(f32, 4, 4);
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> {
            Value a = f.addArgument(matrix);
            Value c = f.addArgument(matrix);
            f.add(Linalg.generic()
                    .indexingMaps(AffineMap.identity(2), AffineMap.of(2, 0, AffineExpr.d(1), AffineExpr.d(0)))
                    .iteratorTypes(IteratorType.PARALLEL, IteratorType.PARALLEL)
                    .inputs(a)
                    .outputs(c)
                    .region(body -> body.add(Linalg.yieldOp()
                            .values(body.add(Arith.addf(body.addArgument(f32), body.addArgument(f32)))))));
            f.add(Linalg.matmul().inputs(a, a).outputs(c));
        });

        assertThat(text(module.build())).contains("linalg.generic", "(d1, d0)", "linalg.matmul ins(");
        ModuleBuilder read = read(module.build());
        assertThat(first(read, GenericOp.class).iteratorTypes())
                .containsExactly(IteratorType.PARALLEL, IteratorType.PARALLEL);
        assertThat(first(read, MatmulOp.class).inputs()).hasSize(2);
    }

    @Test
    void verify_dialectThatCannotBeLowered_passesThoughCompileNamesTheOp() {
        Type floats = Type.tensor(f32, 4);
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(floats), f -> {
            Value tensor = f.addArgument(floats);
            f.add(Shape.shapeOf(tensor));
            f.returns(tensor);
        });

        assertThat(KILN.verify(module.build())).isEmpty();
        assertThatThrownBy(() -> KILN.compile(module.build()))
                .hasMessageContainingAll("shape.shape_of", "ToolingTest.java:");
    }

    @Test
    void javaValues_ofTypesAndAttributes_meanTheSameToMlir() {
        ModuleBuilder module = ModuleBuilder.create();
        module.setAttribute(
                "test.all",
                Attribute.dictionary(Map.of(
                        "bits",
                                Attribute.dense(
                                        vector(Type.i1, 2, 2),
                                        Tensor.of(new boolean[] {true, false, false, true})
                                                .withShape(2, 2)),
                        "floats", Attribute.dense(Type.tensor(f32, 2), Tensor.of(new float[] {1.5f, -2})),
                        "numbers",
                                Attribute.of(List.of(
                                        Attribute.of(1e-7),
                                        Attribute.of(Double.NEGATIVE_INFINITY),
                                        Attribute.integer(Type.integer(3), 2))),
                        "set", Attribute.of(IntegerSet.of(1, 1, AffineExpr.d(0).atMost(AffineExpr.s(0)))),
                        "symbol", Attribute.of(Symbol.of("a\"b", "c")),
                        "type",
                                Attribute.of(memref(f32, DYNAMIC)
                                        .withStrides(DYNAMIC, 2)
                                        .inWorkgroupMemory()))));

        assertThat(text(module.build()))
                .contains(
                        "dense<[[true, false], [false, true]]> : vector<2x2xi1>",
                        "dense<[1.500000e+00, -2.000000e+00]>",
                        "0xFFF0000000000000",
                        "2 : i3",
                        "(d0)[s0] : (-d0 + s0 >= 0)",
                        "@\"a\\22b\"::@c",
                        "memref<?xf32, strided<[2], offset: ?>, #gpu.address_space<workgroup>>");
    }

    @Test
    void compile_withOptions_runsThePipelineAndReturnsStages() throws IOException {
        CompileOptions options = CompileOptions.newBuilder()
                .setPipeline("func.func(lower-affine)")
                .setReturnStages(true)
                .build();
        CompileResponse compiled = KILN.compile(example("parallel_sum"), "sm_90", options);
        assertThat(compiled.getStagesList()).extracting(Stage::getIr).anyMatch(ir -> ir.contains("scf.reduce"));
        assertThat(KILN.run(Call.forProgram(example("parallel_sum"))
                                .withOptions(
                                        options.toBuilder().clearReturnStages().build())
                                .withArguments(Tensor.of(new float[] {1, 2})))
                        .result(0)
                        .toDouble())
                .isEqualTo(3);
    }

    @Test
    void listOpsAndGetOp_describeTheOpsThatHaveBuilders() {
        assertThat(KILN.listOps("linalg"))
                .extracting(OpInfo::getName)
                .contains(MatmulOp.NAME)
                .doesNotContain(ThreadIdOp.NAME);
        assertThat(KILN.getOp(ThreadIdOp.NAME).getAttributes(0).getEnumCasesList())
                .containsExactly("x", "y", "z");
    }

    @Test
    void convert_deeplyNestedProgram_comesBackAsOps() {
        int depth = 30;
        Program program = Program.forText(
                "func.func @main(%c: i1) {" + "scf.if %c {".repeat(depth) + "}".repeat(depth) + "return }");
        ModuleBuilder module = read(program);
        assertThat(module.body().walk().filter(op -> op.opName().equals("scf.if")))
                .hasSize(depth);
        assertThat(text(module.build())).isEqualTo(text(program));
    }

    private static Program example(String name) throws IOException {
        return Program.forText(Files.readString(TestServer.root().resolve("examples/programs/" + name + ".mlir")));
    }

    private static ModuleBuilder read(Program program) {
        return ModuleBuilder.forProgram(KILN.convert(program, ProgramForm.PROGRAM_FORM_MODULE));
    }

    private static String text(Program program) {
        return KILN.convert(program, ProgramForm.PROGRAM_FORM_MLIR_TEXT)
                .toProto()
                .getMlirText();
    }

    private static <T> T first(ModuleBuilder module, Class<T> kind) {
        return module.body()
                .walk()
                .filter(kind::isInstance)
                .map(kind::cast)
                .findFirst()
                .orElseThrow();
    }
}
