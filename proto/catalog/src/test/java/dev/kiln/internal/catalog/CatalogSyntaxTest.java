package dev.kiln.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.AttributeSpec;
import dev.kiln.internal.v1.EnumSpec;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.ValueSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has MLIR itself parse the syntax that the catalog claims. */
class CatalogSyntaxTest {
    @TempDir
    Path directory;

    @Test
    void fixedTypes_allParse() throws IOException {
        List<String> types = ops().flatMap(
                        op -> Stream.concat(op.getOperandsList().stream(), op.getResultsList().stream()))
                .map(ValueSpec::getFixedType)
                .filter(type -> !type.isEmpty())
                .distinct()
                .toList();
        assertThat(types).contains("index", "!gpu.async.token");
        assertThat(parseAsAttributes(types)).contains(types);
    }

    @Test
    void enumSyntax_everyCaseParses() throws IOException {
        List<String> cases =
                ops().flatMap(CatalogSyntaxTest::enumAttributes).distinct().toList();
        assertThat(cases).contains("#gpu<dim x>", "#arith.fastmath<nnan>", "#llvm.linkage<internal>");
        assertThat(parseAsAttributes(cases)).contains("#gpu<dim z>");
    }

    @Test
    void enumProperty_asAnInteger_isWhatGenericSyntaxTakes() throws IOException {
        OpSpec add = Catalog.op("llvm.add").orElseThrow();
        AttributeSpec flags = add.getAttributes(0);
        long nuw = Catalog.enumOf(add, flags.getForm()).getCasesList().stream()
                .filter(flag -> flag.getName().equals("nuw"))
                .findFirst()
                .orElseThrow()
                .getValue();
        assertThat(flags.getProperty()).isTrue();
        assertThat(mlirOpt("""
                        func.func @f(%%a: i8) {
                          %%b = "llvm.add"(%%a, %%a) <{%s = %d : %s}> : (i8, i8) -> i8
                          return
                        }""".formatted(flags.getName(), nuw, flags.getForm().getType())))
                .contains("overflow<nuw>");
    }

    private static Stream<OpSpec> ops() {
        return Catalog.dialects().stream().flatMap(dialect -> Catalog.dialect(dialect).getOpsList().stream());
    }

    private static Stream<String> enumAttributes(OpSpec op) {
        List<String> written = new ArrayList<>();
        for (AttributeSpec attribute : op.getAttributesList()) {
            AttributeForm outer = attribute.getForm();
            AttributeForm form = outer.hasElement() ? outer.getElement() : outer;
            if (!form.getEnumSyntax().isEmpty()) {
                EnumSpec spec = Catalog.enumOf(op, form);
                spec.getCasesList()
                        .forEach(each -> written.add(form.getEnumSyntax().formatted(each.getName())));
                if (spec.getFlags()) {
                    String two =
                            spec.getCases(1).getName() + "," + spec.getCases(2).getName();
                    written.add(form.getEnumSyntax().formatted(two));
                }
            }
        }
        return written.stream();
    }

    private String parseAsAttributes(List<String> attributes) throws IOException {
        return mlirOpt(
                attributes.stream().collect(Collectors.joining(",\n", "module attributes {test.all = [", "]} {}")));
    }

    private String mlirOpt(String source) throws IOException {
        Path file = Files.writeString(directory.resolve("input.mlir"), source);
        String tool = System.getenv().getOrDefault("KILN_LLVM_HOME", "/usr/lib/llvm-22") + "/bin/mlir-opt";
        Process process = new ProcessBuilder(tool, "--mlir-print-local-scope", file.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.onExit().join().exitValue()).as(output).isZero();
        return output;
    }
}
