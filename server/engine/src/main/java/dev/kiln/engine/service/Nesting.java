package dev.kiln.engine.service;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.Program;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;

/**
 * Protobuf's limit on nested messages, of which each nested op takes three. Kiln keeps to it, since
 * its JSON parser cannot be told otherwise and clients' parsers would refuse a deeper answer.
 */
public final class Nesting {
    private static final int MESSAGES = 100;
    private static final String LIMIT =
            "nests deeper than protobuf's limit of " + MESSAGES + " messages, which is 32 ops";

    /** The binary parser, the JSON parser and Gson tell of their limits only in words. */
    private static final Pattern TOO_DEEP =
            Pattern.compile("Protocol message had too many levels|Hit recursion limit|Nesting limit");

    private Nesting() {}

    /** Throws if this is a parser's complaint of too deep a request. */
    public static void checkRequest(IOException complaint) {
        if (isTooDeep(complaint)) {
            throw new Failure(
                    Reason.INVALID_REQUEST, "the request " + LIMIT + "; send the program as text or bytecode");
        }
    }

    /** Parses a program that will be a field of a response. */
    static Program parseAnswer(ByteString program) {
        CodedInputStream in = program.newCodedInput();
        in.setRecursionLimit(MESSAGES - 1);
        try {
            return Program.parseFrom(in);
        } catch (IOException e) {
            if (isTooDeep(e)) {
                throw new Failure(Reason.UNSUPPORTED_PROGRAM, "the program " + LIMIT + "; ask for text or bytecode");
            }
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isTooDeep(IOException complaint) {
        return TOO_DEEP.matcher(String.valueOf(complaint.getMessage())).lookingAt();
    }
}
