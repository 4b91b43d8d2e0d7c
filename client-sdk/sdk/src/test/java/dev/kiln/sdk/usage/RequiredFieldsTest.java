package dev.kiln.sdk.usage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compiles snippets of user code, to show that javac refuses a builder that lacks a required field. */
class RequiredFieldsTest {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    private static final StandardJavaFileManager FILES = JAVAC.getStandardFileManager(null, null, null);

    @TempDir
    static Path classes;

    record Chain(String start, List<String> required, String optional) {
        @Override
        public String toString() {
            return start;
        }
    }

    static Stream<Chain> fiveOps() {
        return Stream.of(
                new Chain("Gpu.threadId()", List.of(".dimension(Dimension.X)"), ".upperBound(256)"),
                new Chain(
                        "Gpu.launchFunc()",
                        List.of(
                                ".kernel(Symbol.of(\"m\", \"k\"))",
                                ".gridSizeX(v)",
                                ".gridSizeY(v)",
                                ".gridSizeZ(v)",
                                ".blockSizeX(v)",
                                ".blockSizeY(v)",
                                ".blockSizeZ(v)"),
                        ".asyncToken(t).asyncDependencies(v).dynamicSharedMemorySize(v).kernelOperands(v, v)"),
                new Chain(
                        "Gpu.createCoo()",
                        List.of(".rows(v)", ".cols(v)", ".nnz(v)", ".rowIdxs(v)", ".colIdxs(v)", ".values(v)"),
                        ".spmat(t).asyncToken().asyncDependencies(v)"),
                new Chain(
                        "Llvm.intrMatrixMultiply()",
                        List.of(".lhsRows(2)", ".lhsColumns(3)", ".rhsColumns(4)", ".lhs(v)", ".rhs(v)", ".res(t)"),
                        ""),
                new Chain(
                        "Affine.parallel()",
                        List.of(
                                ".reductions()",
                                ".lowerBoundsMap(map)",
                                ".lowerBoundsGroups(1)",
                                ".upperBoundsMap(map)",
                                ".upperBoundsGroups(1)",
                                ".steps(1)",
                                ".region(body -> {})"),
                        ".mapOperands(v).results(t)"));
    }

    @ParameterizedTest
    @MethodSource("fiveOps")
    void add_everyField_compiles(Chain op) {
        assertThat(errors("b.add(" + op.start() + String.join("", op.required()) + op.optional() + ")"))
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("fiveOps")
    void addAndBuild_anyRequiredFieldLeftOut_doNotCompile(Chain op) {
        for (String field : op.required()) {
            List<String> others = new ArrayList<>(op.required());
            others.remove(field);
            String builder = op.start() + String.join("", others);
            for (String use : List.of("b.add(" + builder + ")", builder + ".build()")) {
                assertThat(errors(use))
                        .as(use)
                        .singleElement()
                        .asString()
                        .matches("compiler.err.cant.(resolve|apply).*");
            }
        }
    }

    @AfterAll
    static void closeFiles() throws IOException {
        FILES.close();
    }

    private static List<String> errors(String statement) {
        String source = """
                import dev.kiln.sdk.*;
                import dev.kiln.sdk.dialect.affine.Affine;
                import dev.kiln.sdk.dialect.gpu.*;
                import dev.kiln.sdk.dialect.llvm.Llvm;
                class Snippet { void use(Block b, Value v, Type t, AffineMap map) { %s; } }
                """.formatted(statement);
        JavaFileObject file =
                new SimpleJavaFileObject(URI.create("string:///Snippet.java"), JavaFileObject.Kind.SOURCE) {
                    @Override
                    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                        return source;
                    }
                };
        DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
        JAVAC.getTask(null, FILES, found, List.of("-proc:none", "-d", classes.toString()), null, List.of(file))
                .call();
        return found.getDiagnostics().stream()
                .filter(each -> each.getKind() == Diagnostic.Kind.ERROR)
                .map(Diagnostic::getCode)
                .toList();
    }
}
