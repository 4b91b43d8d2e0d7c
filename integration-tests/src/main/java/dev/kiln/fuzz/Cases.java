package dev.kiln.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.ConvertRequest;
import dev.kiln.v1.Program;
import dev.kiln.v1.ProgramForm;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Target;
import dev.kiln.v1.Tensor;
import dev.kiln.v1.VerifyRequest;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Makes each case of a seed by one to three changes. Few changes let more cases get past the first check. */
final class Cases {
    private static final List<String> CHIPS = List.of("", "sm_75", "sm_90", "sm_120");
    private static final List<ProgramForm> FORMS = List.of(
            ProgramForm.PROGRAM_FORM_MODULE,
            ProgramForm.PROGRAM_FORM_MLIR_TEXT,
            ProgramForm.PROGRAM_FORM_MLIR_BYTECODE);
    private static final List<String> JSON_VALUES = List.of(
            "null",
            "true",
            "[]",
            "{}",
            "\"\"",
            "-0",
            "1.5",
            "1e999",
            "1e999999999",
            "\"1e-999999999\"",
            "\"NaN\"",
            "NaN",
            "18446744073709551616",
            "\"\\ud800\"",
            "\"\\u0000\"",
            "\"===\"",
            "[null]",
            "[[1]]",
            "{\"a\":1,\"a\":2}",
            "[".repeat(5000) + "]".repeat(5000),
            "9".repeat(5000));

    /** A value that holds no other of its sort. */
    private static final Pattern JSON_VALUE =
            Pattern.compile("(?<=[:,\\[])(\"[^\"]*+\"(?!:)|[-\\w.]++|\\[[^\\[\\]]*+]|\\{[^{}]*+})");

    private final Seeds seeds;
    private final Mutator mutator;

    Cases(Seeds seeds) {
        this.seeds = seeds;
        mutator = new Mutator(seeds);
    }

    Case make(Dice dice) {
        Seeds.Seed seed = dice.of(seeds.all());
        RunRequest run = seed.run();
        Program.Builder program = Program.newBuilder();
        int share = dice.below(100);
        if (share < 40) {
            program.setModule(few(run.getProgram().getModule(), dice, module -> mutator.change(module, dice)));
            return grpc("protobuf program", request(run, program, dice));
        } else if (share < 50) {
            program.setMlirText(few(seed.text(), dice, text -> dice.oneIn(4) ? dice.retype(text) : dice.change(text)));
            return grpc("text or bytecode", request(run, program, dice));
        } else if (share < 51 && dice.oneIn(10)) {
            // Rare, since each costs the server a compiler.
            program.setMlirBytecode(
                    ByteString.copyFrom(dice.change(seed.bytecode().toByteArray())));
            return grpc("text or bytecode", request(run, program, dice));
        } else if (share < 72) {
            return grpc("tensors", few(run, dice, request -> changeArgument(request, dice)));
        } else if (share < 75) {
            return new Case("protobuf bytes", "Run", false, few(run.toByteArray(), dice, dice::change));
        }
        Message request =
                request(run, dice.oneIn(2) ? run.getProgram().toBuilder() : program.setMlirText(seed.text()), dice);
        byte[] json = few(print(request), dice, text -> changeJson(text, dice)).getBytes(UTF_8);
        return new Case("JSON", method(request), true, dice.oneIn(10) ? dice.change(json) : json);
    }

    private static <T> T few(T value, Dice dice, UnaryOperator<T> change) {
        T changed = change.apply(value);
        for (int i = 0; i < 2 && dice.oneIn(3); i++) {
            changed = change.apply(changed);
        }
        return changed;
    }

    private static Message request(RunRequest run, Program.Builder program, Dice dice) {
        return switch (dice.below(10)) {
            case 0 -> VerifyRequest.newBuilder().setProgram(program).build();
            case 1 ->
                ConvertRequest.newBuilder()
                        .setProgram(program)
                        .setForm(dice.of(FORMS))
                        .build();
            case 2, 3, 4 ->
                run.toBuilder()
                        .setProgram(program)
                        .setPlainValues(dice.oneIn(2))
                        .build();
            default ->
                CompileRequest.newBuilder()
                        .setProgram(program)
                        .setTarget(Target.newBuilder().setChip(dice.of(CHIPS)))
                        .build();
        };
    }

    private RunRequest changeArgument(RunRequest run, Dice dice) {
        RunRequest.Builder changed = run.toBuilder().setPlainValues(dice.oneIn(2));
        if (run.getArgumentsCount() == 0) {
            return changed.build();
        }
        int at = dice.below(run.getArgumentsCount());
        Tensor tensor = run.getArguments(at).getTensor();
        switch (dice.below(10)) {
            case 0 -> changed.removeArguments(at);
            case 1 -> changed.addArguments(run.getArguments(at));
            case 2 -> changed.getArgumentsBuilder(at).setSameAs(dice.below(run.getArgumentsCount() + 1));
            case 3 -> changed.getArgumentsBuilder(at).getTensorBuilder().setElementType(dice.elementType());
            case 4 -> {
                List<Long> shape = tensor.getShapeList().stream()
                        .limit(3)
                        .map(_ -> dice.of(List.of(0L, 1L, 2L, 4L, 33L)))
                        .toList();
                changed.getArgumentsBuilder(at).setTensor(Seeds.ones(tensor.getElementType(), shape));
            }
            case 5 -> {
                int count = tensor.getIntValuesCount() + tensor.getFloatValuesCount();
                byte[] data = dice.change(new byte[count << dice.below(4)]);
                changed.getArgumentsBuilder(at)
                        .setTensor(tensor.toBuilder()
                                .clearIntValues()
                                .clearFloatValues()
                                .setData(ByteString.copyFrom(data)));
            }
            default -> changed.setArguments(at, mutator.change(run.getArguments(at), dice));
        }
        return changed.build();
    }

    private static String changeJson(String json, Dice dice) {
        List<MatchResult> values = JSON_VALUE.matcher(json).results().toList();
        if (values.isEmpty() || dice.oneIn(3)) {
            return dice.change(json);
        }
        MatchResult value = dice.of(values);
        String other = dice.oneIn(4) ? dice.of(values).group() : dice.of(JSON_VALUES);
        return json.substring(0, value.start()) + other + json.substring(value.end());
    }

    private static Case grpc(String kind, Message request) {
        return new Case(kind, method(request), false, request.toByteArray());
    }

    private static String method(Message request) {
        return request.getDescriptorForType().getName().replace("Request", "");
    }

    private static String print(Message request) {
        try {
            return JsonFormat.printer().omittingInsignificantWhitespace().print(request);
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalStateException(e);
        }
    }
}
