package dev.kiln.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.CaseFormat;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Reads containers' descriptions. */
final class Pods {
    private Pods() {}

    static Map<String, String> settings(JsonNode container) {
        return StreamSupport.stream(container.path("env").spliterator(), false)
                .collect(Collectors.toMap(
                        each -> each.get("name").asText(),
                        each -> each.get("value").asText()));
    }

    /** Of a size as Kiln, Java or Kubernetes writes it, in M or G. */
    static long mebibytes(String size) {
        return Long.parseLong(size.replaceAll("\\D", "")) * (size.contains("G") ? 1024 : 1);
    }

    /** Of a time in minutes. */
    static long seconds(String time) {
        return 60 * Long.parseLong(time.replaceFirst("m$", ""));
    }

    /** The variables that the server reads. */
    static List<String> knownSettings() {
        Stream<String> settings = new ClassFileImporter()
                .importPackages("dev.kiln.app.config").stream()
                        .filter(type -> type.isAnnotatedWith("io.smallrye.config.ConfigMapping"))
                        .flatMap(type -> type.getMethods().stream())
                        .map(method ->
                                "KILN_" + CaseFormat.LOWER_CAMEL.to(CaseFormat.UPPER_UNDERSCORE, method.getName()));
        return Stream.concat(settings, Stream.of("KILN_JAVA_OPTIONS")).toList();
    }
}
