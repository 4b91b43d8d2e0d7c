package dev.kiln.compiler;

import com.google.protobuf.TextFormat;
import dev.kiln.compiler.check.CheckLimits;
import dev.kiln.compiler.check.CheckSupport;
import dev.kiln.compiler.check.Remedies;
import dev.kiln.compiler.check.Verify;
import dev.kiln.compiler.device.Backend;
import dev.kiln.compiler.device.CpuBackend;
import dev.kiln.compiler.device.DeviceLowering;
import dev.kiln.compiler.device.DeviceLowering.Image;
import dev.kiln.compiler.device.KernelOutput;
import dev.kiln.compiler.device.PtxBackend;
import dev.kiln.compiler.device.Toolchain;
import dev.kiln.compiler.host.Entry;
import dev.kiln.compiler.host.HostLowering;
import dev.kiln.compiler.ir.Request;
import dev.kiln.compiler.ir.SourceMap;
import dev.kiln.compiler.ir.Stages;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.launch.Draft;
import dev.kiln.compiler.launch.LaunchPlans;
import dev.kiln.compiler.program.ProgramReader;
import dev.kiln.compiler.program.ProgramWriter;
import dev.kiln.compiler.program.Signatures;
import dev.kiln.compiler.rewrite.CallersPasses;
import dev.kiln.compiler.rewrite.MatrixShapes;
import dev.kiln.internal.Chips;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Resources;
import dev.kiln.internal.Watching;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.internal.v1.Executable;
import dev.kiln.mlir.Context;
import dev.kiln.mlir.MlirException;
import dev.kiln.mlir.Scope;
import dev.kiln.mlir.llvm.Llvm;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.Limits;
import dev.kiln.v1.Program;
import dev.kiln.v1.ProgramForm;
import dev.kiln.v1.VerifyResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Turns programs into PTX, or into executables. One thread may use it. What a caller should see is a {@link Failure}. */
public final class Compiler implements AutoCloseable {
    /** A context keeps every type and attribute, so it is replaced after about this many bytes of programs. */
    private static final long CONTEXT_BUDGET_BYTES = 8 << 20;

    private static final int WARM_UP_ROUNDS = 8;

    private final Toolchain toolchain;
    private Consumer<String> onStage = _ -> {};
    private CheckLimits limits = new CheckLimits(Limits.getDefaultInstance());
    private Context context = newContext();
    private long contextBytes;

    public Compiler(Path libdevice) {
        toolchain = new Toolchain(libdevice);
    }

    /** From now on, refuses programs past these limits, and tells {@code onStage} the name of each stage that ends. */
    public void supervise(Limits limits, Consumer<String> onStage) {
        this.limits = new CheckLimits(limits);
        this.onStage = onStage;
    }

    public static String mlirVersion() {
        return Llvm.version();
    }

    /** A program's PTX. Host code is checked, but not compiled. */
    public CompileResponse compile(Program program, String chip, CompileOptions options) {
        var backend = new PtxBackend(toolchain, Chips.require(chip));
        Request request = Request.toCompile(options, Chips.require(chip).name());
        return withUnit(program, new Stages(options.getReturnStages(), onStage), request, unit -> {
            makeKernels(unit);
            CompileResponse.Builder response = CompileResponse.newBuilder();
            List<Draft> plans = unit.stages().isStopped() ? List.of() : LaunchPlans.ofPublicFunctions(unit);
            List<Image> images = lowerKernels(unit, backend);
            plans.forEach(draft -> response.addPlans(draft.finish(images)));
            for (Image image : images) {
                response.addModules(DeviceModule.newBuilder()
                        .setName(image.name())
                        .setPtxBytes(image.code())
                        .addAllKernels(image.kernels().values()));
            }
            return response.addAllStages(unit.stages().ended())
                    .addAllDiagnostics(unit.warnings())
                    .build();
        });
    }

    /** All that an executor needs to call {@code entry}, on a GPU of that chip or, for "", on the CPU device. */
    public Executable link(Program program, String entry, String chip, CompileOptions options, Watching watching) {
        Backend backend = chip.isEmpty() ? new CpuBackend(toolchain) : new PtxBackend(toolchain, Chips.require(chip));
        var request = new Request(options, Optional.of(entry), chip, watching);
        return withUnit(program, new Stages(options.getReturnStages(), onStage), request, unit -> {
            makeKernels(unit);
            if (unit.stages().isStopped()) {
                return finish(unit, Executable.newBuilder());
            }
            Executable.Builder executable = Entry.describe(unit, entry);
            Optional<Draft> plan = LaunchPlans.ofEntry(unit, Entry.find(unit, entry));
            plan.ifPresent(_ -> unit.dropHostCode());
            Passes.run(unit, Passes.RUN);
            if (unit.stages().isStopped()) {
                return finish(unit, Executable.newBuilder());
            }
            return finishLink(unit, entry, backend, plan, executable);
        });
    }

    /**
     * The plan and the kernels that {@link #compile} gives for a chip, but with the kernels lowered for the CPU device, where a plan can be checked with no GPU.
     * Empty if the function has no plan.
     */
    public Optional<Executable> linkClientsPlan(Program program, String function, String chip, CompileOptions options) {
        Request request = Request.toCompile(options, Chips.require(chip).name());
        return withUnit(program, new Stages(false, onStage), request, unit -> {
            makeKernels(unit);
            return LaunchPlans.ofPublicFunctions(unit).stream()
                    .filter(draft -> draft.function().equals(function))
                    .findFirst()
                    .map(plan -> {
                        Executable.Builder executable = Entry.describe(unit, function);
                        unit.dropHostCode();
                        KernelOutput.run(unit);
                        return finishLink(unit, function, new CpuBackend(toolchain), Optional.of(plan), executable);
                    });
        });
    }

    private Executable finishLink(
            Unit unit, String entry, Backend backend, Optional<Draft> plan, Executable.Builder executable) {
        Watching watching = unit.watching();
        unit.stages().endUntracked("runtime", unit::toText);
        List<Image> images = lowerKernels(unit, backend);
        for (Image image : images) {
            DeviceImage.Builder built = executable
                    .addImagesBuilder()
                    .setCode(image.code())
                    .setStateful(image.stateful())
                    .setWatched(watching.isOn());
            image.kernels()
                    .forEach((symbol, kernel) -> built.addKernels(kernel)
                            .addLogs(unit.isLogging(List.of(image.name(), symbol)))
                            .addAtomic(image.atomic().contains(symbol))
                            .addSites(unit.addSite(
                                    Symbols.find(unit.module(), List.of(image.name(), symbol))
                                            .orElseThrow(),
                                    "")));
        }
        executable.setSanitizes(watching.sanitizes()).setCounts(watching.counts());
        unit.tuning().multiprocessors().ifPresent(executable::setMultiprocessors);
        executable.setStateful(images.stream().anyMatch(Image::stateful));
        plan.ifPresentOrElse(
                draft -> addPlan(unit, draft.finish(images), executable),
                () -> HostLowering.run(unit, entry, images, toolchain.host(), executable));
        return finish(unit, executable);
    }

    private static void addPlan(Unit unit, LaunchPlan plan, Executable.Builder executable) {
        unit.stages().endUntracked("plan", () -> TextFormat.printer().printToString(plan));
        executable.addAllSites(unit.sites());
        executable
                .setFirstPlanSite(executable.getSitesCount())
                .addAllSites(plan.getSitesList())
                .setPlan(plan.toBuilder().clearSites());
    }

    private static Executable finish(Unit unit, Executable.Builder executable) {
        return executable
                .addAllStages(unit.stages().ended())
                .addAllDiagnostics(unit.warnings())
                .build();
    }

    /** A valid program's warnings and functions, whether or not Kiln can compile it. */
    public VerifyResponse verify(Program program) {
        return withUnit(program, new Stages(false, onStage), Request.NONE, unit -> {
            MatrixShapes.check(unit);
            return VerifyResponse.newBuilder()
                    .addAllDiagnostics(unit.warnings())
                    .addAllFunctions(Signatures.of(unit))
                    .build();
        });
    }

    /** The same program in another form. */
    public Program convert(Program program, ProgramForm form) {
        return withUnit(program, new Stages(false, onStage), Request.NONE, unit -> ProgramWriter.write(unit, form));
    }

    private void makeKernels(Unit unit) {
        unit.stages().end("read", unit::toText);
        String pipeline = unit.request().options().getPipeline();
        if (!pipeline.isBlank()) {
            CallersPasses.run(unit, pipeline);
            limits.ofStructure(unit);
            limits.ofSizes(unit);
            unit.stages().end("pipeline", unit::toText);
        }
        runStage(unit, "normalize", Passes.NORMALIZE);
        runStage(unit, "kernels", Passes.KERNELS);
    }

    private static void runStage(Unit unit, String name, List<Pass> passes) {
        Passes.run(unit, passes);
        if (!unit.stages().isStopped()) {
            unit.stages().end(name, unit::toText);
        }
    }

    private static List<Image> lowerKernels(Unit unit, Backend backend) {
        if (unit.stages().isStopped()) {
            return List.of();
        }
        return unit.deviceModules().stream()
                .map(module -> DeviceLowering.run(unit, module, backend))
                .toList();
    }

    /** Reads and verifies a program, and puts MLIR's complaints, then and during {@code work}, in the user's terms. */
    private <T> T withUnit(Program program, Stages stages, Request request, Function<Unit, T> work) {
        PassOptions.check(request);
        limits.ofRequest(program);
        retireContextIfFull(program);
        var sources = new SourceMap();
        Reason reason = Reason.INVALID_PROGRAM;
        // Not a resource of the try: the catch reads places from the scope.
        Scope scope = context.open();
        try {
            var unit = new Unit(ProgramReader.read(program, scope, sources), sources, stages, request);
            limits.ofStructure(unit);
            Verify.run(unit);
            limits.ofSizes(unit);
            reason = Reason.UNSUPPORTED_PROGRAM;
            return work.apply(unit);
        } catch (MlirException e) {
            UnaryOperator<Diagnostic> explain = reason == Reason.UNSUPPORTED_PROGRAM ? Remedies::apply : said -> said;
            throw e.diagnostics().isEmpty()
                    ? new Failure(reason, String.valueOf(e.getMessage()))
                    : new Failure(
                            reason,
                            e.diagnostics().stream()
                                    .map(sources::translate)
                                    .map(explain)
                                    .toList());
        } finally {
            scope.close();
        }
    }

    private void retireContextIfFull(Program next) {
        if (contextBytes > CONTEXT_BUDGET_BYTES) {
            context.close();
            toolchain.retireGpus();
            context = newContext();
            contextBytes = 0;
        }
        contextBytes += next.getSerializedSize();
    }

    private static Context newContext() {
        return new Context(Stream.concat(CheckSupport.DIALECTS.stream().sorted(), Stream.of("nvvm"))
                .toList());
    }

    /** Does ahead what the next compile would otherwise wait for. Call it when no request waits; it is never needed. */
    public void prepare() {
        toolchain.prepare();
    }

    /** Runs every stage, so that no request pays for loading them. */
    public void warmUp() {
        CheckSupport.DIALECTS.forEach(Catalog::dialect);
        Program program = Program.newBuilder()
                .setMlirText(Resources.text(Compiler.class, "warm_up.mlir"))
                .build();
        link(program, "main", "", CompileOptions.getDefaultInstance(), Watching.NONE);
        Program messages = convert(program, ProgramForm.PROGRAM_FORM_MODULE);
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            compile(round % 2 == 0 ? program : messages, Chips.DEFAULT, CompileOptions.getDefaultInstance());
        }
    }

    @Override
    public void close() {
        context.close();
        toolchain.close();
    }
}
