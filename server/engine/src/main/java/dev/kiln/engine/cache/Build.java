package dev.kiln.engine.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** What compiled code depends on besides its request: the files that compile and run it, and the processor. */
final class Build {
    private static final Pattern MODEL = Pattern.compile("(vendor_id|cpu family|model|stepping|flags)\\s*:.*");

    private final List<Path> files;
    private final List<Map<String, Object>> stamps;
    private final String build;
    private final String processor;

    /** Goes by what the files hold, and not by where they are, so that replicas agree. */
    Build(List<Path> files, Path cpuInfo) throws IOException {
        this.files = files;
        stamps = stamps();
        List<String> sums = new ArrayList<>();
        for (Path file : files) {
            sums.add(checksums(file));
        }
        build = digest(String.join("\n", sums));
        try (Stream<String> lines = Files.lines(cpuInfo)) {
            processor = digest(lines.takeWhile(line -> !line.isEmpty())
                    .filter(MODEL.asMatchPredicate())
                    .collect(Collectors.joining("\n")));
        }
    }

    /** The start of the keys of this scope. */
    String prefix(Kind.Scope scope) {
        return switch (scope) {
            case ANY -> "";
            case BUILD -> build + "/";
            case PROCESSOR -> build + "/" + processor + "/";
        };
    }

    /** False once a file was replaced under the running server, after which a new child may be of another build. */
    boolean holds(Kind.Scope scope) {
        try {
            return scope == Kind.Scope.ANY || stamps.equals(stamps());
        } catch (IOException _) {
            return false;
        }
    }

    private List<Map<String, Object>> stamps() throws IOException {
        List<Map<String, Object>> now = new ArrayList<>();
        for (Path file : files) {
            now.add(Files.readAttributes(file, "size,lastModifiedTime,fileKey"));
        }
        return now;
    }

    /** No attacker chooses these files, and SHA-256 of their 200 MB would add a second to every start. */
    private static String checksums(Path file) throws IOException {
        CRC32 first = new CRC32();
        CRC32C second = new CRC32C();
        ByteBuffer chunk = ByteBuffer.allocate(256 << 10);
        try (FileChannel channel = FileChannel.open(file)) {
            while (channel.read(chunk.clear()) >= 0) {
                first.update(chunk.flip());
                second.update(chunk.rewind());
            }
            return channel.position() + " " + first.getValue() + " " + second.getValue();
        }
    }

    private static String digest(String text) {
        return Hashing.sha256().hashString(text, UTF_8).toString();
    }
}
