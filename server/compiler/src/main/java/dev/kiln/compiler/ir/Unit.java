package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Gpu;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Watching;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Scope;
import dev.kiln.v1.Diagnostic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** One program on its way through the compiler: its module, and what the stages have to tell each other. */
public final class Unit {
    /** What a generated kernel does, and what each of its arguments stands for. */
    public record Description(String kernel, List<String> arguments, int maxBlocks) {
        /** For a kernel whose grid has no limit of its own. */
        public Description(String kernel, List<String> arguments) {
            this(kernel, arguments, Integer.MAX_VALUE);
        }
    }

    private final Operation module;
    private final SourceMap sources;
    private final Stages stages;
    private final List<Diagnostic> warnings = new ArrayList<>();
    private final List<Diagnostic> sites = new ArrayList<>();
    private final Set<List<String>> loggingKernels = new HashSet<>();
    private final GeneratedKernels generated;
    private final Request request;
    private final Tuning tuning;
    private boolean hasHostCode = true;

    public Unit(Operation module, SourceMap sources, Stages stages, Request request) {
        this.stages = stages;
        this.module = module;
        this.sources = sources;
        this.request = request;
        tuning = Tuning.of(request.options(), request.target(), request.isRun());
        // The sanitizer and line marks name ops within kernels.
        generated = new GeneratedKernels(module, !request.watching().sanitizes() && !marksLines());
    }

    public Request request() {
        return request;
    }

    public Operation module() {
        return module;
    }

    /** The module as valid MLIR. */
    public String toText() {
        Optional<Operation> declared = RuntimeCalls.declareIfMissing(module);
        String text = module.toText();
        declared.ifPresent(Operation::erase);
        return text;
    }

    public Scope scope() {
        return module.scope();
    }

    public Stages stages() {
        return stages;
    }

    public SourceMap sources() {
        return sources;
    }

    /** Whether device code is to say which line each instruction came from. */
    public boolean marksLines() {
        return !request.isRun() && request.options().getLineInfo();
    }

    /** Has diagnostics name the ops that the module has now, whatever those are lowered to. */
    public void rememberOpNames() {
        if (!sources.hasMessages()) {
            module.walk().forEach(sources::remember);
        }
    }

    /** Notes that a run follows a launch plan. */
    public void dropHostCode() {
        hasHostCode = false;
    }

    /** Whether a run is to have host code, and so needs the passes that prepare that. */
    public boolean hasHostCode() {
        return hasHostCode;
    }

    public Watching watching() {
        return request.watching();
    }

    public Tuning tuning() {
        return tuning;
    }

    public List<Operation> deviceModules() {
        return module.walk(Gpu.MODULE);
    }

    /** All ops outside the gpu.modules, each before those that it holds. */
    public List<Operation> hostOps() {
        return hostOpsPrefixed("");
    }

    public List<Operation> hostOps(String name) {
        return hostOpsPrefixed(name).stream().filter(op -> op.is(name)).toList();
    }

    /** The host's ops whose names start with {@code prefix}. */
    public List<Operation> hostOpsPrefixed(String prefix) {
        var ops = new ArrayList<Operation>();
        for (Operation top : module.body().operations()) {
            if (!top.is(Gpu.MODULE)) {
                ops.addAll(top.walkPrefixed(prefix));
            }
        }
        return ops;
    }

    /** The gpu.module for the kernels that Kiln generates, made on first use. */
    public Operation generatedModule() {
        return generated.module();
    }

    public GeneratedKernels generated() {
        return generated;
    }

    public void describe(Operation generatedKernel, Description description) {
        generated.describe(generatedKernel, description);
    }

    /** The error for an op that breaks a rule; {@code predicate} is what follows "'name' op". */
    public Failure invalid(Operation op, String predicate) {
        return Failure.at(Reason.INVALID_PROGRAM, sources.site(op), predicate);
    }

    /** The error for a valid op that Kiln cannot compile. */
    public Failure unsupported(Operation op, String predicate) {
        return Failure.at(Reason.UNSUPPORTED_PROGRAM, sources.site(op), predicate);
    }

    private Diagnostic.Builder warning(Operation op, String predicate) {
        Diagnostic site = sources.site(op);
        return site.toBuilder()
                .setSeverity(Diagnostic.Severity.SEVERITY_WARNING)
                .setMessage("'" + site.getOpName() + "' op " + predicate);
    }

    public void warn(Operation op, String predicate) {
        warnings.add(warning(op, predicate).build());
    }

    public void warn(Operation op, String predicate, Operation cause, String note) {
        warnings.add(warning(op, predicate)
                .addNotes(sources.site(cause).toBuilder()
                        .setSeverity(Diagnostic.Severity.SEVERITY_NOTE)
                        .setMessage(note))
                .build());
    }

    public void remark(Operation op, String message) {
        warnings.add(sources.site(op).toBuilder()
                .setSeverity(Diagnostic.Severity.SEVERITY_REMARK)
                .setMessage(message)
                .build());
    }

    /** Kiln's warnings and MLIR's. */
    public List<Diagnostic> warnings() {
        return Stream.concat(warnings.stream(), scope().warnings().stream().map(sources::translate))
                .toList();
    }

    /** Notes that the kernel at this path takes the log's address after its own arguments. */
    public void noteLogging(List<String> kernel) {
        loggingKernels.add(kernel);
    }

    public boolean isLogging(List<String> kernel) {
        return loggingKernels.contains(kernel);
    }

    /** Numbers an op, so that the runtime can blame it. */
    public int addSite(Operation op, String message) {
        sites.add(sources.site(op).toBuilder().setMessage(message).build());
        return sites.size() - 1;
    }

    public Diagnostic site(int number) {
        return sites.get(number);
    }

    public List<Diagnostic> sites() {
        return List.copyOf(sites);
    }
}
