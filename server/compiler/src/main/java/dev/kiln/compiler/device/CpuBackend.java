package dev.kiln.compiler.device;

import dev.kiln.compiler.check.CheckImports;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Template;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.internal.Failure;
import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.Reason;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.llvm.Global;
import dev.kiln.mlir.llvm.LlvmModule;
import dev.kiln.mlir.llvm.TargetMachine;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Compiles a GPU's LLVM IR for the host's processor. NVVM's intrinsics and libdevice's functions become calls into
 * {@code cpu_kernel.ll} and libm. A kernel whose threads never wait for each other runs as a loop over its threads; any
 * other gets a fiber for each.
 */
public final class CpuBackend implements Backend {
    private static final Pattern WAITS =
            Pattern.compile("nvvm\\.(exit|barrier0|bar\\.warp\\.sync|shfl\\.sync|vote\\.sync)");
    private static final Pattern REGISTERS = Pattern.compile(
            "nvvm\\.read\\.ptx\\.sreg\\.(laneid|warpsize|(cluster\\.)?n?ctaid\\.[xyz]|n?(tid|clusterid)\\.[xyz]|cluster\\.n?ctarank)");
    private static final String PRELUDE = CpuPrelude.text();
    private static final Template LAUNCHER = Template.load(CpuBackend.class, "cpu_launcher.ll");
    private static final String WATCHER = "cpu." + WatchCalls.PREFIX;
    private static final String EXPORT = "kiln_kernel_";

    private final Toolchain toolchain;

    public CpuBackend(Toolchain toolchain) {
        this.toolchain = toolchain;
    }

    @Override
    public TargetMachine accept(Unit unit, List<Operation> ops) {
        for (Operation op : ops) {
            String name = op.name();
            boolean lacking = name.startsWith("nvvm.")
                    ? !WAITS.matcher(name).matches() && !REGISTERS.matcher(name).matches() && !CpuStandIns.covers(op)
                    : op.is(Llvm.INLINE_ASM)
                            || (op.is(Llvm.CALL_INTRINSIC) && !CpuStandIns.covers(op))
                            || op.hasAttribute("llvm.module_asm");
            if (lacking) {
                throw unit.unsupported(op, "needs a GPU; the CPU device does not have it");
            }
        }
        return toolchain.host();
    }

    @Override
    public boolean expand(Unit unit, Operation module, List<Operation> ops) {
        boolean watched = WatchKernels.afterLowering(unit, module);
        return CpuStandIns.run(unit, module, watched ? module.walk() : ops) || watched;
    }

    @Override
    public void optimize(LlvmModule module, List<Operation> kernels, List<String> names, Complexity complexity) {
        Map<String, Global> byName =
                module.functions().stream().collect(Collectors.toMap(Global::name, Function.identity()));
        var source = new StringBuilder(PRELUDE);
        // Users' functions lose their names first, since they might have those of the C library.
        module.functions().stream()
                .filter(function -> !function.isDeclaration())
                .forEach(function -> function.rename("device.function"));
        for (int i = 0; i < kernels.size(); i++) {
            Global kernel = Objects.requireNonNull(byName.get(names.get(i)));
            kernel.rename("device.kernel." + i);
            kernel.dropKernelConvention();
            boolean waits = Symbols.reachableOps(kernels.get(i)).stream()
                    .anyMatch(op -> WAITS.matcher(op.name()).matches() || CpuCalls.waits(op));
            source.append(launcher(i, kernel, waits));
        }
        module.variables().stream()
                .filter(variable -> !variable.isDeclaration())
                .forEach(variable -> variable.rename("device.variable"));
        module.functions().stream().filter(Global::isDeclaration).forEach(CpuBackend::redirect);
        module.link(source.toString());
        for (Global function : module.functions()) {
            if (function.isDeclaration() && function.isUsed() && function.name().startsWith("cpu.")) {
                throw new Failure(
                        Reason.UNSUPPORTED_PROGRAM,
                        "the CPU device does not have " + function.name().substring(4));
            }
            if (!function.name().startsWith(EXPORT)) {
                function.internalize();
            }
        }
        module.variables().forEach(Global::internalize);
        module.runPasses("default<O2>");
    }

    @Override
    public byte[] emit(LlvmModule module) {
        return CheckImports.ofCpuKernels(module.emit());
    }

    private static void redirect(Global function) {
        String name = function.name();
        if (name.startsWith("llvm.nvvm.")) {
            function.rename("cpu." + name.substring("llvm.".length()));
        } else if (name.startsWith(Libdevice.PREFIX)) {
            function.rename("cpu." + name);
        } else if (name.startsWith(WATCHER)) {
            function.rename("kiln_watch_" + name.substring(WATCHER.length()));
        }
    }

    private static String launcher(int number, Global kernel, boolean waits) {
        var loads = new StringJoiner("\n");
        var arguments = new StringJoiner(", ");
        var types = new StringJoiner(", ");
        List<Global.Storage> parameters = kernel.parameters();
        long word = 0;
        for (int i = 0; i < parameters.size(); i++) {
            Global.Storage parameter = parameters.get(i);
            loads.add("  %%at%d = getelementptr i64, ptr %%words, i64 %1$d".formatted(word));
            if (kernel.takesByValue(i)) {
                arguments.add("ptr byval(%s) align 8 %%at%d".formatted(parameter.type(), word));
                types.add("ptr");
            } else {
                loads.add("  %%p%d = load %s, ptr %%at%1$d, align 8, !invariant.load !{}"
                        .formatted(word, parameter.type()));
                arguments.add(parameter.type() + " %p" + word);
                types.add(parameter.type());
            }
            word += ParameterWords.of(parameter.size());
        }
        return LAUNCHER.with("number", number)
                .with("threads", waits ? "in_fibers" : "in_turn")
                .with("loads", loads)
                .with("arguments", arguments)
                .with("types", types)
                .text();
    }
}
