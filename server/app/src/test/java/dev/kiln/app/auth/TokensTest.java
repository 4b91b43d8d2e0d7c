package dev.kiln.app.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Right;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokensTest {
    private static final String SECRET = "0123456789abcdef";

    @TempDir
    Path directory;

    private Tokens read(String text) throws IOException {
        return Tokens.read(Files.writeString(directory.resolve("tokens"), text));
    }

    @Test
    void read_fileAsSavedOnWindows_hasEveryToken() throws IOException {
        // The digest is sha256sum's, of "hashed-token-0001".
        Tokens tokens =
                read("\uFEFFVersion 1\r\n\r\n# name rights token\r\n  ann\tCompile,RUN " + SECRET + " # until May\r\n"
                        + "bob run SHA256:DFA43DDD044179ACFEAD973FB3883C638C64C6C475D902DA51BD3B93DEA73F18");

        assertThat(tokens.find(SECRET)).contains(new Identity(new Caller("token:ann"), Identity.ALL_RIGHTS));
        assertThat(tokens.find("hashed-token-0001")).contains(new Identity(new Caller("token:bob"), Set.of(Right.RUN)));
        assertThat(tokens.find(SECRET.toUpperCase(Locale.ROOT))).isEmpty();
        assertThat(tokens.find("sha256:" + Tokens.digest("hashed-token-0001"))).isEmpty();
    }

    @Test
    void tokensFile_emptyAtTheStart_isRefused() throws IOException {
        Path file = Files.createFile(directory.resolve("empty"));

        assertThatThrownBy(() -> new TokensFile(file)).hasMessageContaining("no token");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            $                        | write NAME RIGHTS TOKEN
            bob compile, run $       | no space in the rights
            bob fly $                | the rights are
            bob run, $               | the rights are
            b:b run $                | a name has
            bob run short            | at least 16
            bob run sha256:$         | 64 hexadecimal
            bob run 0000000000000000 | an earlier line has this token
            version 2                | only version 1
            """)
    void read_badLine_namesItAndShowsNoToken(String line, String problem) {
        assertThatThrownBy(() -> read("ann run 0000000000000000\n" + line.replace("$", SECRET)))
                .hasMessageContainingAll("line 2", problem)
                .hasMessageNotContaining(SECRET);
    }
}
