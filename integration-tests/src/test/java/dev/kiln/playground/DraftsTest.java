package dev.kiln.playground;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Page;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The playground loses no work. */
class DraftsTest extends InBrowser {
    private static final String MINE =
            "// mine\nfunc.func @main(%x: f32) -> f32 { return %x : f32 }\nfunc.func @other(%y: i8) { return }";

    @BeforeEach
    void write() {
        open();
        type(MINE);
        page.getByLabel("arg0: f32").fill("21");
    }

    @Test
    void draft_afterAnExampleALinkAReloadAndANewTab_isThereWithItsInputs() {
        choose("softmax");
        String link = copied("#share");
        reopen(page);
        page.navigate(link);
        assertThat(page.locator("#source")).not().containsText("// mine");
        page.reload();
        reopen(page);
        page.reload();
        page.click("#source .CodeMirror");
        page.keyboard().press("Control+Z");
        assertThat(page.locator("#source")).containsText("// mine");
        page.close();

        Page next = context.newPage();
        next.navigate(home);
        reopen(next);
    }

    @Test
    void inputs_whenTheFunctionATypeOrTheListChangesAndOnUndo_stay() {
        page.selectOption("#entry", "other");
        page.getByLabel("arg0: i8").fill("7");
        page.selectOption("#entry", "main");
        assertThat(page.getByLabel("arg0: f32")).hasValue("21");

        type(MINE.replace("f32", "f64"));
        assertThat(page.getByLabel("arg0: f64")).hasValue("21");
        type(MINE.replace("f32", "f64").replace("(%x", "(%new: memref<2xi1>, %x"));
        assertThat(page.getByLabel("arg1: f64")).hasValue("21");
        type("func.func @main() { return }");
        assertThat(page.locator("#arguments input")).hasCount(0);
        page.keyboard().press("Control+Z");
        assertThat(page.getByLabel("arg1: f64")).hasValue("21");
    }

    private static void reopen(Page tab) {
        tab.selectOption(
                "#example",
                tab.locator("#drafts option", new Page.LocatorOptions().setHasText("mine"))
                        .getAttribute("value"));
        assertThat(tab.locator("#source")).containsText("// mine");
        assertThat(tab.getByLabel("arg0: f32")).hasValue("21");
    }
}
