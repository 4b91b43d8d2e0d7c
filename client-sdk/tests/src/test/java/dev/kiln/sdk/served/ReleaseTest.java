package dev.kiln.sdk.served;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.testing.TestServer;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.filter.JavadocLikePackageFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiCompatibilityChangeType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What was written against the last release must keep compiling, linking and parsing. The release is built from git's history. */
class ReleaseTest {
    private static final String RELEASE = "79f18ea";
    private static final List<String> MODULES = List.of("proto/api", "client-sdk/sdk", "client-sdk/dialects");

    /** It is kept, since it never changes. */
    private static final Path OLD = TestServer.root().resolve(".kiln/release-" + RELEASE);

    @BeforeAll
    static void buildRelease() throws IOException {
        Process git = Commands.in(TestServer.root(), "bash", "-c", "git cat-file -e " + RELEASE)
                .start();
        assumeTrue(git.onExit().join().exitValue() == 0, "this copy lacks the history, and so the release " + RELEASE);
        Commands.run(Commands.in(
                TestServer.root(), "bash", "-eo", "pipefail", "-c", """
            [[ -f $0/built ]] && exit
            mkdir -p "$0" && git archive $1 | tar -x -C "$0" && cd "$0"
            "$2" --batch-mode --quiet --projects client-sdk/dialects --also-make -Pall-dialects -Dmaven.test.skip package
            touch built
            """, OLD.toString(), RELEASE, Commands.MAVEN));
    }

    @Test
    void protos_againstTheRelease_breakNothing() throws IOException {
        String protos = "proto/api/src/main/protobuf";

        assertThat(Commands.run(Commands.in(
                        TestServer.root().resolve(protos),
                        System.getenv("KILN_BUF"),
                        "breaking",
                        "--against",
                        OLD.resolve(protos).toString(),
                        "--config",
                        "{version: v2, breaking: {use: [FILE], ignore: [kiln/internal]}}")))
                .isEmpty();
    }

    @Test
    void publicClasses_againstTheRelease_breakNothing() throws IOException {
        var options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.getFilters().getExcludes().add(new JavadocLikePackageFilter("dev.kiln.internal", false));
        options.getClassPathEntries()
                .addAll(Stream.of(System.getProperty("java.class.path").split(":"))
                        .filter(entry -> !entry.startsWith(TestServer.root().toString()))
                        .toList());

        List<JApiClass> classes = new JarArchiveComparator(options).compare(jars(OLD), jars(TestServer.root()));

        assertThat(classes).hasSizeGreaterThan(2000);
        assertThat(classes.stream().flatMap(ReleaseTest::breaks)).isEmpty();
    }

    /** protoc adds a method to a message's {@code OrBuilder} for each new field, and only its own classes implement those. */
    private static Stream<String> breaks(JApiClass type) {
        return Stream.of(
                        List.of(type, type.getSuperclass()),
                        type.getInterfaces(),
                        type.getConstructors(),
                        type.getMethods(),
                        type.getFields())
                .<JApiCompatibility>flatMap(List::stream)
                .flatMap(part -> part.getCompatibilityChanges().stream()
                        .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                        .filter(change -> !(type.getFullyQualifiedName().endsWith("OrBuilder")
                                && change.getType() == JApiCompatibilityChangeType.METHOD_ADDED_TO_INTERFACE))
                        .map(change -> type.getFullyQualifiedName()
                                + (part instanceof JApiBehavior member ? "." + member.getName() : "") + ": "
                                + change.getType()));
    }

    private static List<JApiCmpArchive> jars(Path root) {
        return MODULES.stream()
                .flatMap(module ->
                        Stream.of(root.resolve(module + "/target").toFile().listFiles()))
                .filter(file -> file.getName().matches("kiln-.*\\d.jar"))
                .map(jar -> new JApiCmpArchive(jar, "1"))
                .toList();
    }
}
