package dev.kiln.playground;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import dev.kiln.server.Certificates;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The playground shows large results whole, and nothing that has ceased to be true. */
class ResultsTest extends InBrowser {
    private static final String DARK = "20,12,40,255";
    private static final String LIGHT = "252,246,176,255";

    @Test
    void page_behindTlsAndAPrefix_worksAndOutlastsTheServersAbsence(@TempDir Path directory) throws Exception {
        var certificates = new Certificates(directory);
        certificates.make("proxy", "CN=proxy", "");
        try (Proxy proxy = new Proxy(TestServer.shared().httpAddress(), certificates.context("proxy", "proxy"))) {
            home = proxy.home();
            proxy.broken = "v1/";
            page.navigate(home);
            assertThat(page.locator("#status")).containsText("cannot be reached: HTTP 502");
            assertThat(page.locator("#source")).containsText("saxpy");
            assertThat(page.locator("#diagnostics li")).hasCount(0);

            proxy.broken = "assets/examples/";
            assertThat(page.locator("#status")).containsText("Compiled in");
            page.selectOption("#example", "softmax");
            assertThat(page.locator("#status")).containsText("The example did not load");
            page.click("#run");
            assertThat(page.locator("#results td").first()).hasText("12");
        }
    }

    @Test
    void resultsAndErrors_onceTheInputsOrTheProgramChange_areMarkedOrGone() {
        open();
        assertThat(page.locator("#kernels")).containsText("registers");
        type("func.func @main(%ok: i1) -> i1 {\ncf.assert %ok, \"not ok\"\nreturn %ok : i1 }");
        assertThat(page.getByLabel("arg0: i1")).hasValue("true");
        assertThat(page.locator("#kernels")).not().containsText("registers");
        page.click("#run");
        assertThat(page.locator("#results td")).hasText("1");
        assertThat(page.locator("#outdated")).isHidden();

        page.getByLabel("arg0: i1").fill("false");
        assertThat(page.locator("#outdated")).isVisible();
        page.click("#run");
        assertThat(page.locator("#source .mark-error")).hasCount(1);
        page.getByLabel("arg0: i1").fill("true");
        assertThat(page.locator("#source .mark-error")).hasCount(0);
    }

    @Test
    void run_thatPrintsOrLoopsForEver_showsItsOutputsEndsOrStopsWithIt() {
        String loop = "func.func @main() { vector.print str \"begun\"\ncf.br ^again\n^again: %s cf.br ^again }";
        open();
        type(loop.formatted("vector.print str \"%s\\n\"\n".formatted("again ".repeat(20))));
        page.click("#run");
        assertThat(page.locator("#results")).containsText("characters are left out");
        Assertions.assertThat(page.locator("#results").textContent()).hasSizeLessThan(30_000);

        type(loop.formatted(""));
        page.waitForRequest("**/v1/run", () -> page.click("#run"));
        // Nothing tells the page when the run has begun.
        page.waitForTimeout(3000);
        page.click("#run");
        assertThat(page.locator("#results")).containsText("begun");
    }

    @Test
    void stop_whileACompileIsPending_endsTheWait() {
        open();
        page.route("**/v1/compile", _ -> {});
        type("func.func @main() { return }");
        page.click("#run");
        page.click("#run");

        assertThat(page.locator("#results")).hasText("Stopped.");
    }

    @Test
    void tensor_largerThanItsMapAndItsTable_showsEveryElement() throws IOException {
        open();
        type("func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> { return %x : tensor<?xi32> }");
        Locator map = page.locator("#results canvas");
        String colours =
                "map => [...new Set(Array.from({length: map.width}, (_, x) => map.getContext('2d').getImageData(x, 0, 1, 1).data.join()))]";

        for (String values : List.of("0,2,".repeat(639) + "0,2", "0,".repeat(777) + "9" + ",0".repeat(502))) {
            page.getByLabel("arg0: tensor").fill(values);
            page.click("#run");
            assertThat(page.locator("#results figcaption")).containsText(values.contains("9") ? "to 9" : "to 2");
            Assertions.assertThat(map.evaluate(colours)).isEqualTo(List.of(DARK, LIGHT));
            Path file = page.waitForDownload(
                            () -> page.getByText("Download result0.csv").click())
                    .path();
            Assertions.assertThat(Files.readString(file)).isEqualTo(values + "\n");
        }
        page.getByLabel("From column").fill("777");
        assertThat(page.locator("#results td").first()).hasText("9");
    }

    @Test
    void opReference_onASmallScreen_isWideAndStartsEachOpAtItsTop() {
        page.setViewportSize(1280, 800);
        open();
        page.getByText("Op reference").click();
        page.fill("#op-search", "gpu.launch");
        page.locator("#ops").getByText("gpu.launch_func").click();
        assertThat(page.locator("#op h3")).containsText("gpu.launch_func");
        page.locator("#op").evaluate("op => op.scrollTop = 300");
        page.locator("#ops")
                .getByText("gpu.launch", new Locator.GetByTextOptions().setExact(true))
                .click();

        assertThat(page.locator("#op")).hasJSProperty("scrollTop", 0);
        Assertions.assertThat(page.locator("#op").boundingBox().width).isGreaterThan(600);
    }
}
