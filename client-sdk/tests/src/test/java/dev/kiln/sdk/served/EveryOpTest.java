package dev.kiln.sdk.served;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.ValueSpec;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Op;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.dialect.func.FuncOp;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Operation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Builds every op of the catalog through its generated builder. The values are of the right kinds, but mean nothing. */
class EveryOpTest {
    private static final String SENTINEL = "ub.no_such_op";

    /** What MLIR's verifier says of an op whose fields are divided or counted wrongly. */
    private static final Pattern MISCOUNTED = Pattern.compile(
            "(?i)segment|op_bundle_sizes|requires attribute|requires 0 or 1 element"
                    + "|op (expected|requires) (zero|one|a single|\\d+|\\d+ or more) (operand|result|region|successor)s?(,? but found|$)");

    @AutoClose
    static final KilnClient KILN = KilnClient.forAddress(TestServer.shared().grpcAddress());

    static List<String> dialects() {
        return Catalog.dialects();
    }

    @ParameterizedTest
    @MethodSource("dialects")
    void builders_allFieldsSet_sendEveryFieldOfTheCatalog(String dialect) {
        assertThat(views(dialect)).allSatisfy((spec, view) -> {
            Operation op = onlyOp(module(spec, view, true).build());
            assertThat(op.getOperandsMap().keySet())
                    .isEqualTo(spec.getOperandsList().stream()
                            .map(ValueSpec::getName)
                            .collect(Collectors.toSet()));
            assertThat(op.getAttributesMap().keySet())
                    .isEqualTo(spec.getAttributesList().stream()
                            .map(AttributeSpec::getName)
                            .collect(Collectors.toSet()));
            assertThat(List.of(op.getResultsCount(), op.getRegionsCount(), op.getSuccessorsCount()))
                    .as(op.getName())
                    .containsExactly(spec.getResultsCount(), spec.getRegionsCount(), spec.getSuccessorsCount());
        });
    }

    @ParameterizedTest
    @MethodSource("dialects")
    void views_readFromAMessage_haveAWorkingGetterForEveryField(String dialect) throws ReflectiveOperationException {
        for (Map.Entry<OpSpec, Class<?>> entry : views(dialect).entrySet()) {
            OpSpec spec = entry.getKey();
            Program program = module(spec, entry.getValue(), true).build();
            ModuleBuilder read = ModuleBuilder.forProgram(program);
            Op<?> op = FuncOp.from(read.body().ops().getFirst())
                    .body()
                    .entry()
                    .ops()
                    .getFirst();
            assertThat(read.build()).isEqualTo(program);
            assertThat(op.copy()).isExactlyInstanceOf(entry.getValue()).isEqualTo(op);

            List<String> fields = new ArrayList<>();
            Stream.concat(spec.getOperandsList().stream(), spec.getResultsList().stream())
                    .forEach(each -> fields.add(each.getName()));
            Stream.concat(spec.getRegionsList().stream(), spec.getSuccessorsList().stream())
                    .forEach(each -> fields.add(each.getName()));
            spec.getAttributesList().forEach(each -> fields.add(each.getName()));
            for (String field : fields) {
                Method getter = Arrays.stream(entry.getValue().getDeclaredMethods())
                        .filter(method -> method.getParameterCount() == 0
                                && !method.getName().equals("copy")
                                && Filler.isFor(method.getName(), field))
                        .findFirst()
                        .orElseThrow();
                assertThat(getter.invoke(op))
                        .as("%s of %s", field, spec.getName())
                        .isNotIn(null, false, Optional.empty(), List.of(), Set.of());
            }
        }
    }

    /** The server builds ops in order, so an error at an unknown op after this one shows that it took this one. */
    @ParameterizedTest
    @MethodSource("dialects")
    void server_buildsEveryOpFromItsFields(String dialect) {
        List<String> refused = new ArrayList<>();
        views(dialect).forEach((spec, view) -> {
            var program = module(spec, view, false).build().toProto().toBuilder();
            program.getModuleBuilder().addOperationsBuilder().setName(SENTINEL);
            String error = error(Program.forProto(program.build()));
            if (!error.contains(SENTINEL)) {
                refused.add(spec.getName() + ": " + error);
            }
        });
        assertThat(refused).isEmpty();
    }

    /** MLIR counts an op's fields before it looks at their types, which it refuses for most of these. */
    @ParameterizedTest
    @MethodSource("dialects")
    void verifier_findsNoOpMiscounted(String dialect) {
        List<String> errors = new ArrayList<>();
        views(dialect)
                .forEach((spec, view) -> errors.add(
                        spec.getName() + ": " + error(module(spec, view, false).build())));
        assertThat(errors).noneMatch(MISCOUNTED.asPredicate()).noneMatch(error -> error.contains(": INTERNAL"));
    }

    /** Shows that the check above can fail. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "%m = \"memref.alloc\"() <{operandSegmentSizes = array<i32: 1, 0>}> : () -> memref<f32>",
                "%r = \"arith.addi\"() : () -> i32",
                "\"gpu.lane_id\"() : () -> ()"
            })
    void verifier_aMiscountedOp_saysWhatThePatternFinds(String op) {
        assertThat(error(Program.forText(op))).containsPattern(MISCOUNTED);
    }

    private static String error(Program program) {
        KilnException error = catchThrowableOfType(KilnException.class, () -> KILN.verify(program));
        return error == null ? "" : error.getMessage().lines().findFirst().orElseThrow();
    }

    private static ModuleBuilder module(OpSpec spec, Class<?> view, boolean everyField) {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> f.add(new Filler(spec, f, everyField).build(view)));
        return module;
    }

    private static Operation onlyOp(Program program) {
        return program.toProto()
                .getModule()
                .getOperations(0)
                .getRegions(0)
                .getBlocks(0)
                .getOperations(0);
    }

    /** The classes that the dialect's sealed type permits, which must be those of exactly the catalog's ops. */
    private static Map<OpSpec, Class<?>> views(String dialect) {
        String camel = Pattern.compile("(?:^|_)(.)")
                .matcher(dialect)
                .replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT));
        Map<OpSpec, Class<?>> views = new LinkedHashMap<>();
        try {
            for (Class<?> view : Class.forName("dev.kiln.sdk.dialect." + dialect + "." + camel + "DialectOp")
                    .getPermittedSubclasses()) {
                views.put(Catalog.op((String) view.getField("NAME").get(null)).orElseThrow(), view);
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(dialect, e);
        }
        assertThat(views.keySet()).extracting(OpSpec::getName).containsExactlyElementsOf(Catalog.opNames(dialect));
        return views;
    }
}
