package dev.kiln.sdk.usage;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.index;
import static dev.kiln.sdk.Type.memref;
import static dev.kiln.sdk.usage.Programs.entry;
import static dev.kiln.sdk.usage.Programs.function;
import static dev.kiln.sdk.usage.Programs.ids;
import static dev.kiln.sdk.usage.Programs.only;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.arith.FastMathFlags;
import dev.kiln.sdk.dialect.cf.Cf;
import dev.kiln.sdk.dialect.func.Func;
import dev.kiln.sdk.dialect.gpu.CreateCooOp;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;
import dev.kiln.v1.Attribute;
import dev.kiln.v1.ModuleDef;
import dev.kiln.v1.Operation;
import dev.kiln.v1.ValueDef;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The messages that builders make. The conformance suite shows that the server takes them. */
class BuilderTest {
    @Test
    void add_threadId_sendsPlainAttributesAndItsJavaLine() {
        int before = new Throwable().getStackTrace()[0].getLineNumber();
        Operation function = function(f -> f.add(Gpu.threadId(Dimension.Y).upperBound(256)));

        Operation op = only("gpu.thread_id", function);
        assertThat(op.getAttributesOrThrow("dimension").getStringValue()).isEqualTo("y");
        assertThat(op.getAttributesOrThrow("upper_bound").getIntValue()).isEqualTo(256);
        assertThat(op.getResultsCount()).isEqualTo(1);
        assertThat(op.getLocation().getFile()).isEqualTo("BuilderTest.java");
        assertThat(op.getLocation().getLine()).isEqualTo(before + 1);
    }

    @Test
    void at_replacesTheJavaLine() {
        Operation op = only("gpu.barrier", f -> f.add(Gpu.barrier().at("query.sql", 3, 14)));
        assertThat(op.getLocation().getFile()).isEqualTo("query.sql");
        assertThat(op.getLocation().getColumn()).isEqualTo(14);
    }

    @Test
    void grid_sizesLeftOut_areOneSharedConstant() {
        Operation main = function(f -> f.add(Gpu.launchFunc()
                .kernel(Symbol.of("m", "k"))
                .grid(f.addArgument(index))
                .block(32, 1)));

        Operation launch = only("gpu.launch_func", main);
        List<Operation> constants = entry(main).getOperationsList().subList(0, 2);
        assertThat(constants)
                .extracting(op -> op.getAttributesOrThrow("value").getIntValue())
                .containsExactly(1L, 32L);
        assertThat(ids(launch, "gridSizeX"))
                .containsExactly(entry(main).getArguments(0).getId());
        assertThat(ids(launch, "blockSizeX"))
                .containsExactly(constants.get(1).getResults(0).getId());
        assertThat(List.of("gridSizeY", "gridSizeZ", "blockSizeY", "blockSizeZ"))
                .allSatisfy(size -> assertThat(ids(launch, size))
                        .containsExactly(constants.get(0).getResults(0).getId()));
        assertThat(launch.getResultsList()).isEmpty();
        assertThat(launch.getAttributesOrThrow("kernel").getStringValue()).isEqualTo("m::k");
    }

    @Test
    void asyncToken_asked_comesAfterTheOtherResults() {
        Operation main = function(f -> {
            Value v = f.addArgument(index);
            CreateCooOp coo = f.add(Gpu.createCoo()
                    .rows(v)
                    .cols(v)
                    .nnz(v)
                    .rowIdxs(v)
                    .colIdxs(v)
                    .values(v)
                    .asyncToken());
            f.add(Gpu.destroySpMat(coo.spmat()).asyncDependencies(coo.asyncToken()));
        });

        List<ValueDef> results = only("gpu.create_coo", main).getResultsList();
        Operation destroy = only("gpu.destroy_sp_mat", main);
        assertThat(ids(destroy, "spmat")).containsExactly(results.get(0).getId());
        assertThat(ids(destroy, "asyncDependencies"))
                .containsExactly(results.get(1).getId());
    }

    @Test
    void fastmath_severalFlags_areJoinedByCommas() {
        Operation op = only(
                "arith.negf",
                f -> f.add(Arith.negf(f.addArgument(f32)).fastmath(FastMathFlags.NNAN, FastMathFlags.NSZ)));
        assertThat(op.getAttributesOrThrow("fastmath").getStringValue()).isEqualTo("nnan,nsz");
    }

    @Test
    void caseOperands_nested_sendGroupSizesAndLabels() {
        Operation main = function(f -> {
            Value flag = f.addArgument(i32);
            List<Block> targets = List.of(f.newBlock(), f.newBlock(), f.newBlock());
            f.add(Cf.switchOp(flag, targets.get(2))
                    .caseOperands(List.of(List.of(flag, flag), List.of()))
                    .caseDestinations(targets.subList(0, 2)));
        });

        Operation op = only("cf.switch", main);
        var blocks = main.getRegions(0).getBlocksList();
        assertThat(op.getOperandsOrThrow("caseOperands").getGroupSizesList()).containsExactly(2, 0);
        assertThat(op.getSuccessorsList())
                .doesNotHaveDuplicates()
                .containsExactly(
                        blocks.get(3).getLabel(),
                        blocks.get(1).getLabel(),
                        blocks.get(2).getLabel());
    }

    @Test
    void reduce_buildsAnAffineParallelThatYields() {
        Operation loop = only(
                "affine.parallel",
                f -> f.reduce(AtomicRMWKind.ADDF, f32, f.addArgument(index), (body, i) -> body.constant(f32, 1.5)));

        assertThat(loop.getAttributesOrThrow("upperBoundsMap").getStringValue()).isEqualTo("(d0) -> (d0)");
        assertThat(loop.getAttributesOrThrow("reductions").getListValue().getValuesList())
                .extracting(Attribute::getStringValue)
                .containsExactly("addf");
        assertThat(loop.getResults(0).getType()).isEqualTo("f32");
        assertThat(entry(loop).getOperationsList())
                .extracting(Operation::getName)
                .containsExactly("arith.constant", "affine.yield");
    }

    @Test
    void kernel_definedWhileAFunctionIsBuilt_goesIntoTheOneGpuModule() {
        ModuleBuilder builder = ModuleBuilder.create();
        builder.function("main", List.of(f32), f -> {
            builder.kernel("first", k -> k.addArgument(memref(f32, DYNAMIC)));
            f.add(Gpu.launchFunc()
                    .kernel(builder.kernel("second", k -> {}))
                    .grid(1)
                    .block(1));
            f.returns(f.addArgument(f32));
        });

        ModuleDef module = builder.build().toProto().getModule();
        List<Operation> kernels = entry(module.getOperations(0)).getOperationsList();
        assertThat(module.getAttributesMap()).containsOnlyKeys("gpu.container_module");
        assertThat(kernels)
                .extracting(op -> op.getAttributesOrThrow("function_type").getStringValue())
                .containsExactly("(memref<?xf32>) -> ()", "() -> ()");
        assertThat(entry(kernels.get(1)).getOperations(0).getName()).isEqualTo("gpu.return");
        assertThat(module.getOperations(1).getAttributesOrThrow("function_type").getStringValue())
                .isEqualTo("(f32) -> (f32)");
        assertThat(entry(module.getOperations(1)).getOperationsList())
                .extracting(Operation::getName)
                .containsOnlyOnce("func.return");
    }

    @Test
    void symbol_nameWithColons_isNotSplit() {
        Operation call = only("func.call", f -> f.add(Func.call(Symbol.of("a::b"))));
        assertThat(call.getAttributesOrThrow("callee").getMlir()).isEqualTo("@\"a::b\"");
    }
}
