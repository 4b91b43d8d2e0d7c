package dev.kiln.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.engine.config.SettingsReader;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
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

    /** The variables of the settings that the manual describes. */
    static List<String> knownSettings() {
        String manual = Commands.run("bash", "-c", "cat docs/*.md");
        Stream<String> settings = Pattern.compile("`(kiln\\.[a-z-]+)`")
                .matcher(manual)
                .results()
                .map(name -> SettingsReader.variable(name.group(1)));
        return Stream.concat(settings, Stream.of("KILN_JAVA_OPTIONS")).toList();
    }
}
