package dev.kiln.internal.sdkgen;

import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;

/** Turns the Markdown of MLIR's definitions into HTML that is safe inside a Javadoc comment. */
final class Javadoc {
    private static final Parser PARSER = Parser.builder().build();
    private static final HtmlRenderer RENDERER =
            HtmlRenderer.builder().escapeHtml(true).build();

    private Javadoc() {}

    static String paragraphs(String markdown) {
        return RENDERER.render(PARSER.parse(markdown))
                .replace("*/", "*&#47;")
                .replace("@", "&#64;")
                .replace("\\", "&#92;");
    }

    /** One line, with no full stop. */
    static String phrase(String markdown) {
        return paragraphs(markdown.replaceAll("\\s+", " ").strip())
                .replaceAll("</?p>", "")
                .strip()
                .replaceFirst("\\.$", "");
    }
}
