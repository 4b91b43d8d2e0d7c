package dev.kiln.app.config;

import io.quarkus.runtime.configuration.MemorySize;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Finds settings that have the right type, but cannot work. */
public final class SettingsCheck {
    /** A protobuf message must stay under 2 GiB, and base64 adds a third. */
    private static final long LARGEST_MESSAGE = 1L << 30;

    private final List<String> problems = new ArrayList<>();

    private SettingsCheck() {}

    /** One line for each bad setting. */
    public static List<String> problems(Settings settings) {
        SettingsCheck check = new SettingsCheck();
        check.positive("compilers", settings.compilers().orElse(1));
        check.positive("executors", settings.executors());
        check.messageSize("max-request-size", settings.maxRequestSize());
        check.messageSize("max-response-size", settings.maxResponseSize());
        check.file("worker-jar", settings.workerJar());
        check.file("mlir-library", settings.mlirLibrary());
        check.file("libdevice", settings.libdevice());
        return check.problems;
    }

    private void positive(String name, int value) {
        if (value < 1) {
            problems.add("kiln." + name + " must be at least 1, but is " + value);
        }
    }

    private void messageSize(String name, MemorySize size) {
        if (size.asLongValue() < 1 || size.asLongValue() > LARGEST_MESSAGE) {
            problems.add("kiln." + name + " must be from 1 to 1G, but is " + size.asBigInteger());
        }
    }

    private void file(String name, Path path) {
        if (!Files.isRegularFile(path)) {
            problems.add("kiln." + name + " is '" + path + "', which is not a file");
        }
    }
}
