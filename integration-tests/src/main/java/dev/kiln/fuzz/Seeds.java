package dev.kiln.fuzz;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Resources;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.Argument;
import dev.kiln.v1.ConvertRequest;
import dev.kiln.v1.FunctionInfo;
import dev.kiln.v1.KilnServiceGrpc.KilnServiceBlockingStub;
import dev.kiln.v1.ListOpsRequest;
import dev.kiln.v1.OpInfo;
import dev.kiln.v1.Program;
import dev.kiln.v1.ProgramForm;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Tensor;
import dev.kiln.v1.TypeInfo;
import dev.kiln.v1.VerifyRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * The sound requests that cases are made from: the example programs and {@code seeds.mlir}.
 *
 * @param opNames of every op in the catalog
 */
record Seeds(List<Seed> all, List<String> opNames) {
    private static final long DYNAMIC_SIZE = 4;

    /** One program in its three forms. The run has it as messages, with arguments that fit. */
    record Seed(RunRequest run, String text, ByteString bytecode) {}

    /** Each has run once, so that none is damaged before it is mutated. */
    static Seeds load(KilnServiceBlockingStub kiln) throws IOException {
        List<String> texts = new ArrayList<>(
                List.of(Resources.text(Seeds.class, "seeds.mlir").split("// -----\n", -1)));
        try (Stream<Path> files = Files.list(TestServer.root().resolve("examples/programs"))) {
            for (Path file : files.sorted().toList()) {
                if (file.toString().endsWith(".mlir")) {
                    texts.add(Files.readString(file));
                }
            }
        }
        return new Seeds(
                texts.stream().map(text -> seed(kiln, text)).toList(),
                kiln.listOps(ListOpsRequest.getDefaultInstance()).getOpsList().stream()
                        .map(OpInfo::getName)
                        .toList());
    }

    private static Seed seed(KilnServiceBlockingStub kiln, String text) {
        Program program = Program.newBuilder().setMlirText(text).build();
        RunRequest.Builder run = RunRequest.newBuilder()
                .setDevice("cpu")
                .setProgram(convert(kiln, program, ProgramForm.PROGRAM_FORM_MODULE));
        List<FunctionInfo> functions = kiln.verify(
                        VerifyRequest.newBuilder().setProgram(program).build())
                .getFunctionsList();
        FunctionInfo entry = functions.stream()
                .filter(function -> function.getName().equals("main"))
                .findFirst()
                .orElse(functions.getFirst());
        run.setEntry(entry.getName());
        entry.getArgumentsList()
                .forEach(type -> run.addArguments(Argument.newBuilder().setTensor(ones(type))));
        kiln.run(run.build());
        return new Seed(
                run.build(),
                text.replaceAll("//.*\n", ""),
                convert(kiln, program, ProgramForm.PROGRAM_FORM_MLIR_BYTECODE).getMlirBytecode());
    }

    private static Program convert(KilnServiceBlockingStub kiln, Program program, ProgramForm form) {
        return kiln.convert(ConvertRequest.newBuilder()
                        .setProgram(program)
                        .setForm(form)
                        .build())
                .getProgram();
    }

    private static Tensor ones(TypeInfo type) {
        return ones(
                type.getElementType(),
                type.getShapeList().stream()
                        .map(size -> size < 0 ? DYNAMIC_SIZE : size)
                        .toList());
    }

    static Tensor ones(String elementType, List<Long> shape) {
        int count = Math.toIntExact(shape.stream().reduce(1L, Math::multiplyExact));
        Tensor.Builder tensor = Tensor.newBuilder().setElementType(elementType).addAllShape(shape);
        return elementType.contains("f")
                ? tensor.addAllFloatValues(Collections.nCopies(count, 1.0)).build()
                : tensor.addAllIntValues(Collections.nCopies(count, 1L)).build();
    }
}
