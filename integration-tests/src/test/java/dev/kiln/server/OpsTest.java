package dev.kiln.server;

import static dev.kiln.server.GrpcClient.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.kiln.internal.Reason;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.AttributeInfo;
import dev.kiln.v1.AttributeInfo.Kind;
import dev.kiln.v1.FieldInfo;
import dev.kiln.v1.FieldInfo.Arity;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.GetOpRequest;
import dev.kiln.v1.ListOpsRequest;
import dev.kiln.v1.OpInfo;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpsTest {
    @AutoClose
    private final GrpcClient client = new GrpcClient(TestServer.shared());

    @Test
    void listOps_noDialect_coversEveryDialectWithOpsThatGetOpKnows() {
        List<String> names = list("");

        assertThat(names).isSorted().doesNotHaveDuplicates();
        assertThat(names.stream()
                        .map(name -> name.substring(0, name.indexOf('.')))
                        .distinct())
                .isSubsetOf(client.kiln()
                        .getCapabilities(GetCapabilitiesRequest.getDefaultInstance())
                        .getDialectsList())
                .contains("affine", "gpu", "llvm");
        assertThat(names).allSatisfy(name -> assertThat(op(name).getName()).isEqualTo(name));
    }

    @Test
    void listOps_oneDialect_hasOnlyItsOps() throws Exception {
        assertThat(list("gpu")).contains("gpu.thread_id").allMatch(name -> name.startsWith("gpu."));
        assertThat(failure(Reason.INVALID_REQUEST, () -> list("gpus")).getMessage())
                .contains("'gpus'", "affine");
    }

    @Test
    void getOp_threadId_describesItsFields() {
        OpInfo op = op("gpu.thread_id");

        assertThat(op.getDescription()).contains("thread id");
        assertThat(op.getResultsList()).extracting(FieldInfo::getFixedType).containsExactly("index");
        assertThat(op.getAttributesList())
                .extracting(
                        AttributeInfo::getName,
                        AttributeInfo::getRequired,
                        AttributeInfo::getKind,
                        AttributeInfo::getEnumCasesList)
                .containsExactly(
                        tuple("dimension", true, Kind.KIND_ENUM, List.of("x", "y", "z")),
                        tuple("upper_bound", false, Kind.KIND_INTEGER, List.of()));
    }

    @Test
    void getOp_listsFlagsAndArities_areToldApart() {
        assertThat(op("affine.parallel").getAttributesList())
                .extracting(AttributeInfo::getName, AttributeInfo::getKind, AttributeInfo::getListDepth)
                .contains(
                        tuple("reductions", Kind.KIND_ENUM, 1),
                        tuple("lowerBoundsGroups", Kind.KIND_INTEGER, 1),
                        tuple("lowerBoundsMap", Kind.KIND_AFFINE_MAP, 0));
        assertThat(op("arith.addf").getAttributesList())
                .extracting(AttributeInfo::getKind)
                .containsExactly(Kind.KIND_FLAGS);
        assertThat(op("gpu.launch_func").getOperandsList())
                .extracting(FieldInfo::getName, FieldInfo::getArity)
                .contains(
                        tuple("gridSizeX", Arity.ARITY_ONE),
                        tuple("clusterSizeX", Arity.ARITY_OPTIONAL),
                        tuple("kernelOperands", Arity.ARITY_VARIADIC));
        assertThat(op("cf.switch").getOperands(2).getArity()).isEqualTo(Arity.ARITY_NESTED);
        assertThat(op("cf.switch").getSuccessorsList())
                .extracting(FieldInfo::getArity)
                .containsExactly(Arity.ARITY_ONE, Arity.ARITY_VARIADIC);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /v1/ops                            | 200 | "name":"affine.parallel"
            /v1/ops?dialect=gpu                | 200 | {"ops":[{"name":"gpu.
            /v1/ops/llvm.intr.matrix.multiply  | 200 | "name":"lhs_rows"
            /v1/ops/gpu.nope                   | 404 | OP_NOT_FOUND
            /v1/ops?dialekt=gpu                | 400 | dialekt
            /v1/ops?dialect=gpu&dialect=scf    | 400 | twice
            """)
    void get_overRest_takesItsFieldsFromTheUrl(String path, int code, String words) throws Exception {
        HttpResponse<String> response = new RestClient(TestServer.shared()).get(path);

        assertThat(response.statusCode()).isEqualTo(code);
        assertThat(response.body()).contains(words);
    }

    private List<String> list(String dialect) {
        return client
                .kiln()
                .listOps(ListOpsRequest.newBuilder().setDialect(dialect).build())
                .getOpsList()
                .stream()
                .map(OpInfo::getName)
                .toList();
    }

    private OpInfo op(String name) {
        return client.kiln()
                .getOp(GetOpRequest.newBuilder().setName(name).build())
                .getOp();
    }
}
