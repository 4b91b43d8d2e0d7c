package dev.kiln.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import java.io.IOException;

/** The benchmarks' programs, which lie beside these classes. */
final class Sources {
    private Sources() {}

    static String read(String name) throws IOException {
        return Resources.toString(Resources.getResource(Sources.class, name), UTF_8);
    }
}
