package dev.kiln.playground;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import dev.kiln.manual.Shell;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** Drives the playground in Chromium. */
abstract class InBrowser {
    private static final int PATIENCE_MILLISECONDS = 60_000;

    /** It serves each class of tests, and ends with the JVM. */
    static final Playwright PLAYWRIGHT =
            Playwright.create(new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));

    static final Browser BROWSER = PLAYWRIGHT
            .chromium()
            .launch(new BrowserType.LaunchOptions().setExecutablePath(Shell.tool("KILN_CHROMIUM")));

    @AutoClose
    final BrowserContext context = BROWSER.newContext(new Browser.NewContextOptions()
            .setViewportSize(1360, 860)
            .setIgnoreHTTPSErrors(true)
            .setPermissions(List.of("clipboard-read", "clipboard-write")));

    final Page page = context.newPage();
    final List<String> faults = new ArrayList<>();
    String home = "http://" + TestServer.shared().httpAddress() + "/";

    @BeforeEach
    void watch() {
        PlaywrightAssertions.setDefaultAssertionTimeout(PATIENCE_MILLISECONDS);
        page.setDefaultTimeout(PATIENCE_MILLISECONDS);
        page.onPageError(faults::add);
        page.onRequest(request -> {
            if (!request.url().startsWith(home)) {
                faults.add("a request to " + request.url());
            }
        });
    }

    @AfterEach
    void noScriptFailedAndNothingCameFromOutside() {
        Assertions.assertThat(faults).isEmpty();
    }

    void open() {
        page.navigate(home);
        assertThat(page.locator("#status")).containsText("Compiled in");
    }

    void choose(String example) {
        page.selectOption("#example", example);
        assertThat(page.locator("#source")).containsText(firstLine(example));
        assertThat(page.locator("#status")).containsText("Compiled in");
    }

    private static String firstLine(String example) {
        try {
            return Files.readAllLines(TestServer.root().resolve("examples/programs/" + example + ".mlir"))
                    .getFirst();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void type(String program) {
        page.click("#source .CodeMirror");
        page.keyboard().press("Control+A");
        page.keyboard().insertText(program);
    }

    String copied(String button) {
        assertThat(page.locator("#status")).containsText("Compiled in");
        page.click(button);
        assertThat(page.locator("#status")).hasText("Copied");
        return (String) page.evaluate("navigator.clipboard.readText()");
    }

    Locator line(String editor, String text) {
        return page.locator("#" + editor + " .CodeMirror-line", new Page.LocatorOptions().setHasText(text))
                .first();
    }

    Locator shaded(String editor) {
        return page.locator("#" + editor + " .linked ~ .CodeMirror-line");
    }
}
