package dev.kiln.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.sdk.CompiledProgram;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Kernel;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "compile", description = "Print a program's PTX, or save it with its launch plans.")
final class Compile extends ProgramCommand {
    @Option(names = "--chip", paramLabel = "CHIP", description = "The GPU, such as sm_90. The default is sm_80.")
    @Nullable
    String chip;

    @Mixin
    Lowering lowering = new Lowering();

    @Option(names = "--module", paramLabel = "NAME", description = "Only this gpu.module's PTX.")
    @Nullable
    String module;

    @Option(names = "--line-info", description = "Mark the PTX with the program's lines.")
    boolean lineInfo;

    @Option(
            names = "--cubin",
            description = "Write machine code in place of PTX, and tell each kernel's registers. Needs ptxas.")
    boolean cubin;

    @Option(
            names = "--plans",
            description =
                    "Write one file of PTX and launch plans, which the SDK runs with no server. So does -o FILE.kiln.")
    boolean plans;

    @Mixin
    Dumps dumps = new Dumps();

    @Mixin
    Destination out = new Destination();

    @Override
    void execute(ProgramFile source) throws IOException {
        if (plans && (json || cubin || module != null)) {
            throw new Problem("--plans writes the PTX of all modules, so it takes no --json, --cubin or --module");
        }
        CompileOptions options = dumps.addTo(lowering.addTo(source.options())).toBuilder()
                .mergeFrom(CompileOptions.newBuilder()
                        .setLineInfo(lineInfo)
                        .setCubin(cubin)
                        .build())
                .build();
        CompileResponse compiled =
                server.compiler().compile(source.program(), chip == null ? source.chip() : chip, options);
        diagnostics.print(compiled.getDiagnosticsList());
        boolean stopped = !options.getStopAfter().isEmpty();
        List<DeviceModule> chosen = stopped ? List.of() : choose(compiled.getModulesList());
        if (json) {
            out.write((Json.print(compiled.toBuilder()
                                    .clearModules()
                                    .addAllModules(chosen)
                                    .build()) + "\n")
                    .getBytes(UTF_8));
            return;
        }
        if (stopped) {
            out.write(Dumps.printAllButLast(compiled.getStagesList()).getBytes(UTF_8));
            return;
        }
        Dumps.print(compiled.getStagesList());
        if (cubin) {
            writeCubin(chosen);
            return;
        }
        if (plans || (module == null && out.hasExtension(".kiln"))) {
            save(CompiledProgram.of(compiled));
            return;
        }
        if (chosen.size() != 1) {
            System.err.println("kiln: note: "
                    + (chosen.isEmpty()
                            ? "the program has no kernel and no parallel loop, so there is no PTX"
                            : "this is the PTX of " + names(chosen) + "; a driver takes one, which --module picks"));
        }
        out.write(chosen.stream()
                .map(DeviceModule::getPtx)
                .collect(Collectors.joining())
                .getBytes(UTF_8));
    }

    private void save(CompiledProgram program) throws IOException {
        if (program.functions().isEmpty()) {
            throw new Problem(
                    "no function of the program has a launch plan, so nothing could run the file; docs/launch-plans.md says which have one");
        }
        out.write(program.toByteArray());
    }

    private void writeCubin(List<DeviceModule> chosen) throws IOException {
        if (chosen.size() != 1) {
            throw new Problem("--cubin takes one module, which --module picks; the program has " + names(chosen));
        }
        for (Kernel kernel : chosen.get(0).getKernelsList()) {
            System.err.println(kernel.getName() + ": " + kernel.getResources().getRegisters() + " registers, "
                    + kernel.getResources().getSpillStoreBytes() + " bytes spilled");
        }
        out.write(chosen.get(0).getCubin().toByteArray());
    }

    private List<DeviceModule> choose(List<DeviceModule> all) {
        List<DeviceModule> chosen = all.stream()
                .filter(each -> module == null || each.getName().equals(module))
                .toList();
        if (module != null && chosen.isEmpty()) {
            throw new Problem("--module: the program has " + names(all) + ", not '" + module + "'");
        }
        return chosen;
    }

    private static List<String> names(List<DeviceModule> modules) {
        return modules.stream().map(DeviceModule::getName).toList();
    }
}
