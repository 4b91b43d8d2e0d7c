package dev.kiln.compiler.device;

import com.google.protobuf.ByteString;
import dev.kiln.compiler.check.Remedies;
import dev.kiln.compiler.ir.GeneratedKernels;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Func;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.rewrite.StockPasses;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.llvm.Global;
import dev.kiln.mlir.llvm.LlvmException;
import dev.kiln.mlir.llvm.LlvmModule;
import dev.kiln.mlir.llvm.TargetMachine;
import dev.kiln.v1.Kernel;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Takes one gpu.module through NVVM and LLVM IR to a back end. */
public final class DeviceLowering {
    /** The conversion sets up each of these dialects' patterns anew in every run, so it is told which it needs. */
    private static final List<String> OPTIONAL_DIALECTS = List.of("complex", "func", "index", "nvvm", "ub", "vector");

    private static final Set<String> DRIVER_FUNCTIONS = Set.of("vprintf", "__assertfail", "malloc", "free");
    private static final Pattern PTX_NAME = Pattern.compile("[A-Za-z]\\w*|_\\w+");

    /**
     * The code of a gpu.module.
     *
     * @param kernels by their names in the program
     * @param atomic the names of those that have atomic updates
     * @param stateful whether it has globals that kernels may change
     */
    public record Image(
            String name, ByteString code, Map<String, Kernel> kernels, Set<String> atomic, boolean stateful) {}

    private DeviceLowering() {}

    public static Image run(Unit unit, Operation module, Backend backend) {
        Optional<ReadOnlyArguments> launches = unit.generated().isModule(module.symbol())
                ? Optional.of(new ReadOnlyArguments(unit))
                : Optional.empty();
        List<KernelLayout> layouts = module.body().operations().stream()
                .filter(op -> Symbols.isKernel(op) && !op.blocks().isEmpty())
                .map(kernel -> new KernelLayout(unit, kernel, launches))
                .toList();
        ExpandGroupReductions.run(unit, module.walkPrefixed("gpu."));
        List<Operation> source = module.walk();
        boolean loops = Complexity.hasLoops(source);

        source.forEach(op -> requireDefined(unit, op));
        ExpandWarpOps.run(unit, source);
        LowerNvgpu.run(unit, module);
        WatchKernels.beforeLowering(unit, module);
        List<Operation> ops = lower(unit, module);
        Map<String, Operation> lowered = functionsOf(module);
        layouts.forEach(layout -> layout.trim(Objects.requireNonNull(lowered.get(layout.symbol()))));
        TargetMachine machine = backend.accept(unit, ops);
        SharedVariables sharedVariables = SharedVariables.of(ops);
        if (backend.expand(unit, module, ops)) {
            ops = lower(unit, module);
        }
        String name = module.symbol();
        unit.stages().end("nvvm:" + name, module::toText);
        if (unit.marksLines()) {
            SourceLines.mark(unit, module);
        }

        Complexity complexity = Complexity.of(ops, loops);

        try (LlvmModule llvm = LlvmModule.translate(module, machine)) {
            llvm.verify();
            Map<String, Operation> byName = functionsOf(module);
            List<Operation> functions = layouts.stream()
                    .map(layout -> Objects.requireNonNull(byName.get(layout.symbol())))
                    .toList();
            sharedVariables.align(llvm);
            Map<String, Kernel> kernels = describe(llvm, layouts, functions);
            boolean stateful = llvm.variables().stream()
                    .anyMatch(variable -> !variable.isConstant()
                            && !SharedVariables.isShared(variable)
                            && !variable.name().equals(KernelOutput.GLOBAL));
            SharedVariables.declareDynamic(llvm);
            List<String> names = kernels.values().stream().map(Kernel::getName).toList();
            backend.optimize(llvm, functions, names, complexity);
            unit.stages().end("llvm:" + name, llvm::toString);
            ByteString code = ByteString.copyFrom(backend.emit(llvm));
            unit.stages().end("ptx:" + name, () -> backend.listing(code));
            return new Image(name, code, kernels, atomic(ops, functions), stateful);
        } catch (LlvmException e) {
            throw unit.unsupported(module, "was refused by LLVM: " + e.getMessage());
        }
    }

    private static Map<String, Operation> functionsOf(Operation module) {
        return module.body().operations().stream()
                .filter(Symbols::isFunction)
                .collect(Collectors.toMap(Operation::symbol, function -> function));
    }

    private static Set<String> atomic(List<Operation> ops, List<Operation> kernels) {
        Predicate<Operation> isAtomic =
                op -> (op.is(Llvm.ATOMICRMW) || op.is(Llvm.CMPXCHG)) && !op.hasAttribute(GeneratedKernels.ANY_ORDER);
        return ops.stream().noneMatch(isAtomic)
                ? Set.of()
                : kernels.stream()
                        .filter(kernel -> !kernel.hasAttribute(GeneratedKernels.ANY_ORDER))
                        .filter(kernel -> Symbols.reachableOps(kernel).stream().anyMatch(isAtomic))
                        .map(Operation::symbol)
                        .collect(Collectors.toSet());
    }

    /** Returns the lowered module's ops. */
    private static List<Operation> lower(Unit unit, Operation module) {
        StockPasses.lower(module, () -> toNvvm(module));
        List<Operation> ops = module.walk();
        if (StockPasses.leftover(ops).isPresent()) {
            // The vector ops that need rewriting first. That pass cannot go first: it lacks the GPU's memory spaces.
            StockPasses.lower(module, () -> "convert-vector-to-llvm");
            StockPasses.lower(module, () -> toNvvm(module));
            ops = module.walk();
        }
        StockPasses.leftover(ops).ifPresent(op -> {
            throw unit.unsupported(op, "cannot be lowered in a kernel" + Remedies.forLeftover(op));
        });
        return ops;
    }

    /** The first pass takes the math ops that libdevice has, and the second the rest. */
    private static String toNvvm(Operation module) {
        String optional = OPTIONAL_DIALECTS.stream()
                .filter(dialect -> StockPasses.has(module, dialect + "."))
                .map(dialect -> "," + dialect)
                .collect(Collectors.joining());
        return "convert-gpu-to-nvvm{allowed-dialects=arith,cf,memref" + optional + "},"
                + (StockPasses.has(module, "math.") ? "convert-math-to-llvm," : "") + "reconcile-unrealized-casts";
    }

    /** MLIR turns the call of a declared func.func into one of a wrapper that nothing defines, so only llvm.call may leave. */
    private static void requireDefined(Unit unit, Operation op) {
        if ((op.is(Llvm.CALL) && !CpuCalls.isOwn(op)) || op.is(Func.CALL)) {
            Symbols.callee(op)
                    .filter(callee -> callee.blocks().isEmpty())
                    .map(Operation::symbol)
                    .ifPresent(name -> {
                        boolean supplied = name.startsWith(Libdevice.PREFIX)
                                || name.startsWith("llvm.")
                                || DRIVER_FUNCTIONS.contains(name);
                        if (!supplied || op.is(Func.CALL)) {
                            throw unit.unsupported(op, "calls @" + name + ", which its gpu.module does not define");
                        }
                    });
        }
    }

    private static Map<String, Kernel> describe(
            LlvmModule llvm, List<KernelLayout> layouts, List<Operation> functions) {
        var globals = new HashMap<String, Global>();
        llvm.functions().forEach(function -> globals.put(function.name(), function));
        llvm.variables().forEach(variable -> globals.put(variable.name(), variable));
        // In the module's order, by which ptxas pads them.
        var arrays = new LinkedHashMap<String, Global>();
        llvm.variables().stream().filter(SharedVariables::isShared).forEach(array -> arrays.put(array.name(), array));
        var kernels = new LinkedHashMap<String, Kernel>();
        for (int i = 0; i < layouts.size(); i++) {
            String symbol = layouts.get(i).symbol();
            Set<String> used = Symbols.reachableOps(functions.get(i)).stream()
                    .filter(op -> op.is(Llvm.MLIR_ADDRESSOF))
                    .map(op -> op.attribute("global_name").asSymbolPath().getFirst())
                    .collect(Collectors.toSet());
            List<Global.Storage> shared = arrays.entrySet().stream()
                    .filter(array -> used.contains(array.getKey()))
                    .map(array -> array.getValue().contents())
                    .toList();
            Global function = Objects.requireNonNull(globals.get(symbol));
            rename(function, symbol, globals);
            kernels.put(symbol, layouts.get(i).finish(functions.get(i), function, shared));
        }
        return kernels;
    }

    /** Gives a kernel a name that PTX allows. */
    private static void rename(Global kernel, String symbol, Map<String, Global> taken) {
        if (!PTX_NAME.matcher(symbol).matches()) {
            String name = symbol.replaceAll("[^A-Za-z0-9_]", "_").replaceFirst("^(?=[0-9]|_?$)", "__");
            while (taken.putIfAbsent(name, kernel) != null) {
                name += "_";
            }
            kernel.rename(name);
        }
    }
}
