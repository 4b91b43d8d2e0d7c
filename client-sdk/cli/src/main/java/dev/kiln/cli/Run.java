package dev.kiln.cli;

import dev.kiln.internal.StageOptions;
import dev.kiln.internal.TensorCodec;
import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.Npy;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.FunctionInfo;
import dev.kiln.v1.RunResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        description = "Call a program's function, and show what it printed, wrote and returned.",
        footerHeading = "%nExample:%n",
        footer = "  kiln run coo_spmv.mlir a.mtx x.npy zeros:1000 --out results")
final class Run extends ProgramCommand {
    /** Larger arguments go through a workspace, whose transfers have no limit on their size and tell their progress. */
    private static final long MAX_BYTES_IN_ONE_CALL = 32 << 20;

    @Parameters(
            index = "1..*",
            paramLabel = "ARG",
            description = {
                "The function's arguments, which take its element types:",
                "  2.5  1,2,3  [[1,2],[3,4]]  zeros:2x3  ones:4  range:4",
                "  x.npy, x.npz or x.npz:NAME, a NumPy array",
                "  a.mtx, a.mtx.gz or SciPy's a.npz, a sparse matrix. It fills three arguments (rows, columns, values), or one dense one."
            })
    List<String> words = new ArrayList<>();

    @Option(
            names = "--device",
            paramLabel = "DEVICE",
            description = "cpu, cuda or cuda:N. The default is a GPU, if there is one.")
    @Nullable
    String device;

    @Option(names = "--entry", paramLabel = "NAME", description = "The function. The default is main.")
    @Nullable
    String entry;

    @Option(
            names = "--sanitize",
            description = "Check every access and barrier of every kernel. It runs on the CPU device.")
    boolean sanitize;

    @Option(names = "--profile", description = "Show what each kernel does, and warn of what would be slow on a GPU.")
    boolean profile;

    @Mixin
    Lowering lowering = new Lowering();

    @Mixin
    Dumps dumps = new Dumps();

    @Option(
            names = {"-o", "--out"},
            paramLabel = "DIR",
            description = "Write each memref argument to DIR/argN.npy, and each result to DIR/resultN.npy.")
    @Nullable
    Path out;

    @Override
    void execute(ProgramFile source) throws IOException {
        var given = new Arguments(words);
        if (out != null) {
            // Before the run, whose results a bad directory would lose.
            Files.createDirectories(out);
        }
        FunctionInfo function = function(source);
        Call call = call(source, function);
        String named = device == null ? source.request().getDevice() : device;
        String where = named.isEmpty() && call.toProto().getSanitize() ? "cpu" : named;
        if (!call.toProto().getOptions().getStopAfter().isEmpty()) {
            showStop(server.client().run(call.withDevice(where)).toProto());
            return;
        }
        List<Argument> body = source.arguments();
        List<? extends Argument> arguments = words.isEmpty() && !body.isEmpty() ? body : given.fit(function);
        long bytes = arguments.stream().mapToLong(Run::bytes).sum();
        Outcome outcome = bytes > MAX_BYTES_IN_ONE_CALL
                ? Outcome.inWorkspace(server.client(), where, call, arguments, function)
                : Outcome.inOneCall(server.client(), call.withDevice(where).withArguments(arguments), function);
        diagnostics.print(outcome.response().getDiagnosticsList());
        if (out != null) {
            save(outcome, out);
        }
        show(outcome);
        if (!json && outcome.response().hasProfile()) {
            CompileOptions options = StageOptions.without(call.toProto().getOptions());
            new ProfileTable(server.client(), source.program(), options, outcome.response()).print(diagnostics);
        }
    }

    /** Nothing has run, so the function needed no arguments. */
    private void showStop(RunResponse response) {
        diagnostics.print(response.getDiagnosticsList());
        if (json) {
            print(response);
        } else {
            System.out.print(Dumps.printAllButLast(response.getStagesList()));
        }
    }

    private Call call(ProgramFile source, FunctionInfo function) {
        Call call = Call.forProgram(source.program())
                .withEntry(function.getName())
                .withOptions(dumps.addTo(lowering.addTo(source.options())));
        call = sanitize || source.request().getSanitize() ? call.withSanitize() : call;
        return profile || source.request().getProfile() ? call.withProfile() : call;
    }

    private FunctionInfo function(ProgramFile source) throws IOException {
        String asked = entry == null ? source.request().getEntry() : entry;
        String name = asked.isEmpty() ? "main" : asked;
        List<FunctionInfo> functions = server.client().functions(source.program());
        return functions.stream()
                .filter(function -> function.getName().equals(name))
                .findFirst()
                .orElseThrow(() -> new Problem(source.name() + " has no function @" + name + "; it has "
                        + functions.stream().map(FunctionInfo::getName).toList()));
    }

    private static long bytes(Argument argument) {
        return argument instanceof Tensor tensor ? tensor.bytes().remaining() : 0;
    }

    private static void save(Outcome outcome, Path directory) throws IOException {
        for (Map.Entry<Integer, Tensor> memref : outcome.memrefs().entrySet()) {
            Npy.write(memref.getValue(), directory.resolve("arg" + memref.getKey() + ".npy"));
        }
        List<dev.kiln.v1.Tensor> results = outcome.response().getResultsList();
        for (int i = 0; i < results.size(); i++) {
            Npy.write(Tensor.forProto(results.get(i)), directory.resolve("result" + i + ".npy"));
        }
    }

    private void show(Outcome outcome) {
        RunResponse response = outcome.response();
        Map<Integer, dev.kiln.v1.Tensor> updated = new TreeMap<>(response.getUpdatedArgumentsMap());
        if (json) {
            RunResponse.Builder plain = response.toBuilder().clearResults();
            response.getResultsList().forEach(result -> plain.addResults(plain(result)));
            updated.forEach((position, tensor) -> plain.putUpdatedArguments(position, plain(tensor)));
            print(plain.build());
            return;
        }
        Dumps.print(response.getStagesList());
        String printed = response.getStdout();
        boolean more = !updated.isEmpty() || response.getResultsCount() > 0;
        System.out.print(more && !printed.isEmpty() && !printed.endsWith("\n") ? printed + "\n" : printed);
        updated.forEach((position, tensor) ->
                System.out.println("arg" + position + ": " + Summary.of(Tensor.forProto(tensor))));
        for (int i = 0; i < response.getResultsCount(); i++) {
            System.out.println("result" + i + ": " + Summary.of(Tensor.forProto(response.getResults(i))));
        }
    }

    private static dev.kiln.v1.Tensor plain(dev.kiln.v1.Tensor tensor) {
        return TensorCodec.encode(TensorCodec.decode(tensor, "tensor"), true);
    }
}
