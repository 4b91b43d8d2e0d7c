package dev.kiln.engine.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.engine.cache.Kind.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BuildTest {
    @TempDir
    Path directory;

    @Test
    void prefix_sameFilesElsewhereAtAnotherClockRate_isTheSame() throws IOException {
        assertThat(build("mlir", "avx2", 2000).prefix(Scope.PROCESSOR))
                .isEqualTo(build("mlir", "avx2", 3000).prefix(Scope.PROCESSOR));
    }

    @Test
    void prefix_anotherFile_changesForAllThatWasCompiled() throws IOException {
        Build one = build("mlir 1", "avx2", 2000);
        Build other = build("mlir 2", "avx2", 2000);

        assertThat(one.prefix(Scope.ANY)).isEqualTo(other.prefix(Scope.ANY));
        assertThat(one.prefix(Scope.BUILD)).isNotEqualTo(other.prefix(Scope.BUILD));
        assertThat(one.prefix(Scope.PROCESSOR)).isNotEqualTo(other.prefix(Scope.PROCESSOR));
    }

    @Test
    void prefix_anotherProcessor_changesForNativeCodeAlone() throws IOException {
        Build one = build("mlir", "avx2", 2000);
        Build other = build("mlir", "avx2 avx512f", 2000);

        assertThat(one.prefix(Scope.BUILD)).isEqualTo(other.prefix(Scope.BUILD));
        assertThat(one.prefix(Scope.PROCESSOR)).isNotEqualTo(other.prefix(Scope.PROCESSOR));
    }

    @Test
    void holds_fileReplacedUnderTheServer_isFalseForWhatWasCompiled() throws IOException {
        Path library = file("old");
        Build build = new Build(List.of(library), file(""));
        assertThat(build.holds(Scope.BUILD)).isTrue();

        Files.writeString(library, "newer");

        assertThat(build.holds(Scope.BUILD)).isFalse();
        assertThat(build.holds(Scope.ANY)).isTrue();
    }

    private Build build(String library, String flags, int megahertz) throws IOException {
        return new Build(
                List.of(file("jar"), file(library)),
                file("processor\t: 0\nmodel\t\t: 85\ncpu MHz\t\t: %d\nflags\t\t: %s\n".formatted(megahertz, flags)));
    }

    private Path file(String text) throws IOException {
        return Files.writeString(Files.createTempFile(directory, "", ""), text);
    }
}
