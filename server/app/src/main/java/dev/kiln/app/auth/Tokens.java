package dev.kiln.app.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Right;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The API tokens of one reading of {@code kiln.tokens-file}. They are kept and compared as digests, so timing shows none. */
final class Tokens {
    private static final Pattern NAME = Pattern.compile("[\\w.@-]{1,64}");

    /** RFC 6750's b64token, too long to guess. */
    private static final Pattern TOKEN = Pattern.compile("[\\w.~+/-]{16,}=*");

    private static final Pattern DIGEST = Pattern.compile("(?i)sha256:(\\p{XDigit}{64})");
    private static final Splitter WORDS = Splitter.onPattern("\\s+").omitEmptyStrings();

    private final Map<String, Identity> byDigest;

    private Tokens(Map<String, Identity> byDigest) {
        this.byDigest = byDigest;
    }

    /** The exception names the line at fault, and never shows its text, which may be a token. */
    static Tokens read(Path file) throws IOException {
        Map<String, Identity> byDigest = new HashMap<>();
        List<String> lines;
        try {
            lines = Files.readString(file).replaceFirst("^\uFEFF", "").lines().toList();
        } catch (CharacterCodingException e) {
            throw new IOException("it is not UTF-8", e);
        }
        for (int i = 0; i < lines.size(); i++) {
            List<String> words = WORDS.splitToList(lines.get(i).replaceFirst("#.*", ""));
            try {
                if (words.size() == 2 && words.getFirst().equalsIgnoreCase("version")) {
                    require(words.getLast().equals("1"), "this Kiln reads only version 1");
                } else if (!words.isEmpty()) {
                    require(words.size() == 3, "write NAME RIGHTS TOKEN, with no space in the rights");
                    require(
                            byDigest.put(entry(words.get(2)), identity(words)) == null,
                            "an earlier line has this token");
                }
            } catch (IllegalArgumentException e) {
                throw new IOException("line " + (i + 1) + ": " + e.getMessage(), e);
            }
        }
        return new Tokens(byDigest);
    }

    Optional<Identity> find(String token) {
        return Optional.ofNullable(byDigest.get(digest(token)));
    }

    boolean isEmpty() {
        return byDigest.isEmpty();
    }

    static String digest(String token) {
        return Hashing.sha256().hashString(token, UTF_8).toString();
    }

    private static Identity identity(List<String> words) {
        require(NAME.matcher(words.get(0)).matches(), "a name has up to 64 letters, digits and _.@-");
        List<String> names = Splitter.on(',')
                .splitToStream(words.get(1).toLowerCase(Locale.ROOT))
                .map(name -> "kiln." + name)
                .distinct()
                .toList();
        Set<Right> rights = Right.among(names);
        require(rights.size() == names.size(), "the rights are compile, run, or compile,run");
        return new Identity(new Caller("token:" + words.get(0)), rights);
    }

    private static String entry(String word) {
        Matcher digest = DIGEST.matcher(word);
        if (digest.matches()) {
            return digest.group(1).toLowerCase(Locale.ROOT);
        }
        require(
                TOKEN.matcher(word).matches(),
                "a token has at least 16 letters, digits and -._~+/, or is 'sha256:' and 64 hexadecimal digits");
        return digest(word);
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalArgumentException(problem);
        }
    }
}
