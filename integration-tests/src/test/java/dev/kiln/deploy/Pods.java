package dev.kiln.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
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

    /** KILN_CACHE_SIZE is kiln.cache-size. */
    static String settingName(String variable) {
        return variable.toLowerCase(Locale.ROOT).replaceFirst("_", ".").replace('_', '-');
    }
}
