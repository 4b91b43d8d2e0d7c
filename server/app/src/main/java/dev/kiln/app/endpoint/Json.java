package dev.kiln.app.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import com.google.rpc.ErrorInfo;
import dev.kiln.engine.service.Nesting;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.PartialOutput;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Protobuf's JSON mapping. Its parser forgives broken syntax, ignores text after the object, keeps the
 * last of two equal keys, and reads -0.0 as 0.0; so a strict pass goes first.
 */
final class Json {
    /** What a Status may hold. */
    static final List<Descriptor> DETAILS =
            List.of(ErrorInfo.getDescriptor(), Diagnostic.getDescriptor(), PartialOutput.getDescriptor());

    private static final JsonFormat.Printer PRINTER = JsonFormat.printer()
            .omittingInsignificantWhitespace()
            .usingTypeRegistry(JsonFormat.TypeRegistry.newBuilder().add(DETAILS).build());

    /** Matches an escaped backslash too, so that what follows one is not taken for an escape. */
    private static final Pattern HTML_ESCAPE = Pattern.compile("\\\\(?:\\\\|u00(26|27|3c|3d|3e))");

    private static final Pattern FLOAT_FIELD = Pattern.compile("float(V|_v)alues?");
    private static final Pattern NEGATIVE_ZERO = Pattern.compile("-0(\\.0+)?([eE][-+]?[0-9]+)?");

    /** The parser's messages quote the value at fault, which may be most of the body. */
    private static final int MESSAGE_CHARS = 400;

    private Json() {}

    /** Reads a request body into {@code builder}. */
    static <B extends Message.Builder> B parse(ByteBuffer body, B builder) {
        try {
            JsonFormat.parser().merge(strict(UTF_8.newDecoder().decode(body).toString()), builder);
            return builder;
        } catch (CharacterCodingException e) {
            throw invalid("is not UTF-8");
        } catch (InvalidProtocolBufferException e) {
            Nesting.checkRequest(e);
            throw invalid("is not a " + builder.getDescriptorForType().getName() + ": " + e.getMessage());
        } catch (IOException e) {
            Nesting.checkRequest(e);
            // Gson's advice is for the programmer who calls it.
            throw invalid("is not valid JSON: "
                    + String.valueOf(e.getMessage()).replaceAll("Use JsonReader.* to accept |\nSee http.*", ""));
        }
    }

    static String print(Message message) {
        try {
            return HTML_ESCAPE.matcher(PRINTER.print(message)).replaceAll(Json::unescape);
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The printer escapes what is special in HTML, which would make MLIR's types and the errors hard to read. */
    private static String unescape(MatchResult escape) {
        String code = escape.group(1);
        return code == null ? "$0" : Character.toString(HexFormat.fromHexDigits(code));
    }

    private static String strict(String text) throws IOException {
        JsonReader in = new JsonReader(new StringReader(text));
        in.setStrictness(Strictness.STRICT);
        StringWriter out = new StringWriter(text.length());
        copy(in, new JsonWriter(out), false);
        // Throws unless the text ends here.
        var _ = in.peek();
        return out.toString();
    }

    private static void copy(JsonReader in, JsonWriter out, boolean floats) throws IOException {
        switch (in.peek()) {
            case BEGIN_OBJECT -> {
                in.beginObject();
                out.beginObject();
                for (Set<String> names = new HashSet<>(); in.hasNext(); ) {
                    String name = whole(in.nextName(), in);
                    if (!names.add(name)) {
                        throw invalid("has " + in.getPath() + " twice");
                    }
                    copy(in, out.name(name), FLOAT_FIELD.matcher(name).matches());
                }
                in.endObject();
                out.endObject();
            }
            case BEGIN_ARRAY -> {
                in.beginArray();
                out.beginArray();
                while (in.hasNext()) {
                    copy(in, out, floats);
                }
                in.endArray();
                out.endArray();
            }
            case NUMBER -> out.jsonValue(keepSign(in.nextString(), floats));
            case STRING -> out.value(keepSign(whole(in.nextString(), in), floats));
            case BOOLEAN -> out.value(in.nextBoolean());
            default -> {
                in.nextNull();
                out.nullValue();
            }
        }
    }

    /** An escape can spell half of a character, which protobuf would turn into a question mark. */
    private static String whole(String text, JsonReader in) {
        if (text.codePoints().anyMatch(point -> point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
            throw invalid("has half of a surrogate pair at " + in.getPreviousPath());
        }
        return text;
    }

    /** A negative number that rounds to zero keeps its sign through the parser's BigDecimal. */
    private static String keepSign(String value, boolean isFloat) {
        return isFloat && value.startsWith("-0") && NEGATIVE_ZERO.matcher(value).matches() ? "-1e-999" : value;
    }

    private static Failure invalid(String problem) {
        return new Failure(Reason.INVALID_REQUEST, "the body " + Ascii.truncate(problem, MESSAGE_CHARS, "..."));
    }
}
