package dev.kiln.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.Strictness;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.JsonFormat;
import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.RunRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A program in any of its four forms, which their first bytes tell apart.
 *
 * @param name for messages
 * @param request the program, and whatever else a JSON file gives that is a whole request body
 * @param chip that of such a body, or empty
 */
record ProgramFile(String name, RunRequest request, String chip) {
    private static final String BYTECODE = "ML\u00EFR";

    /** A Program's one field is 1, 2 or 3. The first one's tag is a line feed, so more must show that it is not text. */
    private static final Pattern BINARY = Pattern.compile("[\\x12\\x1A]|\\n(?s:.*?)[\\x00-\\x08\\x12\\x1A]");

    /** MLIR's own metadata starts with "{-#". */
    private static final Pattern JSON = Pattern.compile("\\s*\\{(?!-#)");

    private static final Pattern SEPARATOR = Pattern.compile("(?m)^[ \\t]*// -----[ \\t]*$");

    static ProgramFile read(String file) throws IOException {
        boolean piped = file.equals("-");
        String name = piped ? "<stdin>" : file;
        if (!piped && Files.isDirectory(Path.of(file))) {
            throw new Problem(file + ": is a directory");
        }
        byte[] bytes = piped ? System.in.readAllBytes() : Files.readAllBytes(Path.of(file));
        String raw = new String(bytes, ISO_8859_1);
        try {
            if (raw.startsWith(BYTECODE)) {
                return of(name, Program.forBytecode(bytes));
            }
            if (BINARY.matcher(raw).lookingAt()) {
                return of(name, Program.forProto(dev.kiln.v1.Program.parseFrom(bytes)));
            }
            String text =
                    UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString().replaceFirst("^\uFEFF", "");
            return JSON.matcher(text).lookingAt() ? fromJson(name, text) : of(name, Program.forText(text));
        } catch (CharacterCodingException e) {
            throw new Problem(name + ": is not UTF-8; save it in that encoding");
        } catch (InvalidProtocolBufferException e) {
            throw new Problem(name + ": is not a Program message: " + e.getMessage());
        } catch (JsonParseException e) {
            // Gson's advice is for the programmer who calls it.
            throw new Problem(name + ": is not valid JSON: "
                    + String.valueOf(e.getMessage())
                            .replaceAll("^[\\w.]+Exception: |Use JsonReader.* to accept |\nSee http.*", ""));
        }
    }

    /** The chosen one of several programs, on the lines that it has in the file. With no choice, they are read as one. */
    ProgramFile part(@Nullable Integer number) {
        List<String> parts = List.of(SEPARATOR.split(request.getProgram().getMlirText(), -1));
        if (number != null && (number < 1 || number > parts.size())) {
            throw new Problem(
                    "--part: " + name + " holds " + parts.size() + " program(s), so there is no part " + number);
        }
        if (number == null && parts.size() > 1) {
            System.err.println("kiln: note: " + name + " holds " + parts.size()
                    + " programs, with '// -----' between them; --part N picks one");
        }
        if (number == null || parts.size() == 1) {
            return this;
        }
        RunRequest.Builder chosen = request.toBuilder();
        chosen.getProgramBuilder()
                .setMlirText(String.join(" ", parts.subList(0, number - 1)).replaceAll("[^\\r\\n]+", " ")
                        + parts.get(number - 1));
        return new ProgramFile(name, chosen.build(), chip);
    }

    Program program() {
        return Program.forProto(request.getProgram());
    }

    /** Those of a whole request body. */
    List<Argument> arguments() {
        try {
            return request.getArgumentsList().stream()
                    .map(each ->
                            each.hasSameAs() ? Argument.sameAs(each.getSameAs()) : Tensor.forProto(each.getTensor()))
                    .toList();
        } catch (IllegalArgumentException e) {
            throw new Problem(name + ": an argument's " + e.getMessage());
        }
    }

    CompileOptions options() {
        return request.getOptions();
    }

    private static ProgramFile of(String name, Program program) {
        return new ProgramFile(
                name, RunRequest.newBuilder().setProgram(program.toProto()).build(), "");
    }

    private static ProgramFile fromJson(String name, String text) throws InvalidProtocolBufferException {
        JsonObject fields =
                new GsonBuilder().setStrictness(Strictness.STRICT).create().fromJson(text, JsonObject.class);
        RunRequest.Builder run = RunRequest.newBuilder();
        if (fields.has("target")) {
            CompileRequest.Builder compile = CompileRequest.newBuilder();
            JsonFormat.parser().merge(text, compile);
            run.setProgram(compile.getProgram()).setOptions(compile.getOptions());
            return new ProgramFile(name, run.build(), compile.getTarget().getChip());
        }
        JsonFormat.parser().merge(text, fields.has("program") ? run : run.getProgramBuilder());
        return new ProgramFile(name, run.build(), "");
    }
}
