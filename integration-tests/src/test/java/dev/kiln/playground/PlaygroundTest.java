package dev.kiln.playground;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import dev.kiln.manual.Shell;
import dev.kiln.server.Certificates;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The playground's features. */
class PlaygroundTest extends InBrowser {
    @Test
    void examples_each_compileAndRunWithTheirInputs() {
        open();
        Map<String, String> firstCells = Map.of(
                "saxpy",
                "12",
                "thread_ids",
                "0",
                "parallel_exp",
                "1",
                "parallel_sum",
                "499500",
                "softmax",
                "0\\.032058.*",
                "matrix_multiply",
                "6",
                "coo_spmv",
                "42",
                "mandelbrot",
                "0",
                "transpose",
                "0");
        assertThat(page.locator("#examples option")).hasCount(firstCells.size());

        firstCells.forEach((name, cell) -> {
            choose(name);
            page.click("#run");
            assertThat(page.locator("#results td").first()).hasText(Pattern.compile("^" + cell + "$"));
        });
    }

    @Test
    void run_ofAPicture_drawsItsHeatMap() {
        open();
        choose("mandelbrot");
        page.click("#run");
        Locator map = page.locator("#results canvas");
        String pixel = "(map, [x, y]) => map.getContext('2d').getImageData(x, y, 1, 1).data.join()";

        Assertions.assertThat(map.evaluate(pixel, List.of(0, 0))).isEqualTo("20,12,40,255");
        Assertions.assertThat(map.evaluate(pixel, List.of(240, 120))).isEqualTo("252,246,176,255");
        // The README's picture is a copy of this one.
        line("source", "affine.store").click();
        assertThat(page.locator("#kernels")).containsText("registers");
        page.screenshot(new Page.ScreenshotOptions()
                .setPath(TestServer.root().resolve("integration-tests/target/playground.png")));
    }

    @Test
    void run_sanitizedAndThenProfiled_marksTheRaceAndLinksEachKernel() {
        open();
        choose("transpose");
        page.check("#sanitize");
        page.click("#run");
        assertThat(page.locator("#diagnostics")).containsText("data race in shared memory");
        assertThat(page.locator("#source .mark-error").first()).containsText("memref.");

        page.uncheck("#sanitize");
        page.check("#profile");
        page.click("#run");
        assertThat(page.locator("#diagnostics")).containsText("poor coalescing");
        page.locator("#profiled").getByText("main_kernel").click();
        assertThat(shaded("source")).containsText("gpu.launch");
    }

    @Test
    void lines_clickedOnEitherSide_shadeTheirCounterparts() {
        open();
        line("source", "arith.mulf").click();
        assertThat(shaded("ptx")).containsText(new String[] {"mul.rn.f32"});

        line("ptx", "add.rn.f32").click();
        assertThat(shaded("source")).containsText("arith.addf");
    }

    @Test
    void typing_aMistakeAndThenItsMend_marksItInPlaceAndRecovers() {
        open();
        type("func.func @main(%x: i32) {\n%y = arith.addf %x, %x : i32\nreturn }");
        assertThat(page.locator("#source .mark-error")).hasText("arith.addf");
        assertThat(page.locator("#diagnostics")).containsText("2:6: 'arith.addf' op");

        type("func.func @main(%x: i64) -> i64 { vector.print str \"<b>bold</b>\"\nreturn %x : i64 }");
        assertThat(page.locator("#diagnostics li")).containsText(new String[] {"the program has no kernel"});
        assertThat(page.locator("#source .mark-error")).hasCount(0);
        page.getByLabel("arg0: i64").fill("9007199254740993");
        page.keyboard().press("Control+Enter");
        assertThat(page.locator("#results td")).hasText("9007199254740993");
        assertThat(page.locator("#results pre")).hasText("<b>bold</b>");

        page.getByLabel("arg0: i64").fill("[1, [2]]");
        page.click("#run");
        assertThat(page.locator("#results .error")).containsText("arg0: write a number");
    }

    @Test
    void tabs_ofStagesAndOps_showIrTimesAndDocumentation() {
        open();
        assertThat(page.locator("#kernels"))
                .containsText(Pattern.compile("saxpy [1-9]\\d* registers · 0 bytes spilled"));

        page.getByText("Stages").click();
        page.locator("#stages button", new Page.LocatorOptions().setHasText(Pattern.compile("nvvm:kernels[\\d.]+ ms")))
                .click();
        assertThat(page.locator("#stage")).containsText("nvvm.read.ptx.sreg");

        page.getByText("Op reference").click();
        page.fill("#op-search", "gpu thread_id");
        assertThat(page.locator("#op")).containsText("upper_bound");
        assertThat(page.locator("#op h3")).containsText("gpu.thread_id");
    }

    @Test
    void link_openedAfresh_restoresProgramAndInputsAndRunsNothing() {
        open();
        type("// é 'quoted'\nfunc.func @twice(%x: f32) -> f32 { %y = arith.addf %x, %x : f32\nreturn %y : f32 }");
        assertThat(page.locator("#entry")).hasValue("twice");
        page.getByLabel("arg0: f32").fill("21");
        String link = copied("#share");

        Page other = context.newPage();
        other.navigate(link);
        assertThat(other.getByLabel("arg0: f32")).hasValue("21");
        assertThat(other.locator("#source")).containsText("// é 'quoted'");
        assertThat(other.locator("#results")).containsText("Press Run");

        other.navigate(link.substring(0, link.length() - 9));
        assertThat(other.locator("#results")).containsText("This link is cut short");
    }

    @Test
    void curl_ofAProgramWithShellSyntax_runsItAsItIs(@TempDir Path directory) throws IOException {
        open();
        type("func.func @main() { vector.print str \"it's $HOME `id`\"\nreturn } //\n// END");
        assertThat(page.locator("#arguments input")).hasCount(0);

        Assertions.assertThat(
                        new Shell(directory).run(copied("#curl"), Map.of()).output())
                .contains("\"stdout\":\"it's $HOME `id`\"");
    }

    /** The command line is here too, so that one such server is enough. */
    @Test
    void pageAndCommandLine_onAServerWithTlsAndTokens_workWithATokenAlone(@TempDir Path directory) throws Exception {
        var certificates = new Certificates(directory);
        certificates.make("server", "CN=kiln", "");
        Path tokens = Files.writeString(
                directory.resolve("tokens"), "ann compile,run the-token-of-ann\nbob run the-token-of-bob");
        try (TestServer server = TestServer.start(Map.of(
                "KILN_TOKENS_FILE",
                tokens.toString(),
                "KILN_TLS_CERTIFICATE",
                certificates.certificate("server").toString(),
                "KILN_TLS_KEY",
                certificates.key("server").toString(),
                "KILN_WARM_UP",
                "false",
                "KILN_SPARES",
                "0"))) {
            home = "https://" + server.httpAddress() + "/";
            page.navigate(home);
            assertThat(page.locator("#login")).isVisible();
            page.keyboard().press("Escape");
            assertThat(page.locator("#status")).containsText("The Token button takes one");
            page.click("#change-token");
            signIn("The token for this server", "a-token-that-is-wrong");
            signIn("refused that token", "the-token-of-ann");
            assertThat(page.locator("#status")).containsText("Compiled in");
            page.click("#run");
            assertThat(page.locator("#results td").first()).hasText("12");
            String curl = copied("#curl");
            page.click("#change-token");
            signIn("The token for this server", "the-token-of-bob");
            assertThat(page.locator("#diagnostics")).containsText("compile");

            Shell.Ended ended = new Shell(directory)
                    .run(
                            curl + """
                printf 'the-token-of-bob\\r\\n' > bob
                ./kiln run examples/programs/parallel_sum.mlir range:5 --ca-file server.crt --token-file bob
                KILN_TOKEN= ./kiln devices --ca-file server.crt || echo "exit code $?"
                """,
                            Map.of(
                                    "KILN_SERVER",
                                    server.grpcAddress(),
                                    "KILN_TOKEN",
                                    "the-token-of-ann",
                                    "CURL_CA_BUNDLE",
                                    "server.crt"));

            Assertions.assertThat(curl).doesNotContain("the-token-of-ann");
            Assertions.assertThat(ended.output())
                    .containsSubsequence("[12.0,24.0,36.0,48.0]", "result0: f32 = 10", "token", "exit code 3");
        }
    }

    private void signIn(String why, String token) {
        assertThat(page.locator("#login-why")).containsText(why);
        page.locator("#token").fill(token);
        page.keyboard().press("Enter");
    }
}
