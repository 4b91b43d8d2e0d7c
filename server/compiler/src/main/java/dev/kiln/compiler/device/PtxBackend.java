package dev.kiln.compiler.device;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.Chips.Chip;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.llvm.Global;
import dev.kiln.mlir.llvm.LlvmModule;
import dev.kiln.mlir.llvm.TargetMachine;
import java.util.List;
import java.util.regex.Pattern;

/** Generates PTX that needs nothing but the driver, in the lowest version that its chip and instructions allow. */
public final class PtxBackend implements Backend {
    /** The ops that match need at least this chip and this PTX version. LLVM would abort on them otherwise. */
    private record Need(Pattern ops, int chip, int ptxVersion) {
        Need(String ops, int chip, int ptxVersion) {
            this(Pattern.compile(ops), chip, ptxVersion);
        }
    }

    private static final List<Need> NEEDS = List.of(
            new Need("nvvm\\.(ldmatrix|mma\\.sync).*", 75, 65),
            new Need("nvvm\\.(cp\\.async|mbarrier|redux).*", 80, 70),
            new Need("nvvm\\.(.*cluster|stmatrix|mapa|griddepcontrol).*", 90, 78),
            new Need("nvvm\\.(cp\\.async\\.bulk|elect|fence\\.|prefetch|mbarrier\\.(try_wait|.*_tx)).*", 90, 80),
            new Need("nvvm\\.(wgmma|setmaxregister).*", 90, 80));

    private static final Pattern ONLY_SM_90A = Pattern.compile("nvvm\\.wgmma.*");
    private static final int PTX_WITH_DYNAMIC_STACK = 73;

    /** Code with no loops or calls gets the same instructions from these few passes, in much less time. */
    private static final String STRAIGHT_PASSES =
            "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg),globaldce";

    private final Toolchain toolchain;
    private final Chip chip;

    public PtxBackend(Toolchain toolchain, Chip chip) {
        this.toolchain = toolchain;
        this.chip = chip;
    }

    @Override
    public TargetMachine accept(Unit unit, List<Operation> ops) {

        int version = chip.ptxVersion();
        for (Operation op : ops) {
            String name = op.name();
            if (isDynamicStack(op)) {
                version = Math.max(version, PTX_WITH_DYNAMIC_STACK);
            }
            if (!name.startsWith("nvvm.") || (name.startsWith("nvvm.read.") && !name.contains("cluster"))) {
                continue;
            }
            if (ONLY_SM_90A.matcher(name).matches() && !chip.name().equals("sm_90a")) {
                throw unit.unsupported(op, "needs sm_90a, but the target is " + chip.name());
            }
            for (Need need : NEEDS.reversed()) {
                if (need.ops.matcher(name).matches()) {
                    if (chip.generation() < need.chip) {
                        throw unit.unsupported(
                                op, "needs sm_" + need.chip + " or later, but the target is " + chip.name());
                    }
                    version = Math.max(version, need.ptxVersion);
                }
            }
        }
        return toolchain.gpu(chip.name(), version);
    }

    private static boolean isDynamicStack(Operation op) {
        return op.is("llvm.intr.stacksave")
                || (op.is("llvm.alloca")
                        && (Constants.integer(op.operand(0)).isEmpty()
                                || !op.block().equals(Symbols.functionOf(op).body())));
    }

    @Override
    public void optimize(LlvmModule module, List<Operation> kernels, List<String> names, boolean straight) {
        if (module.functions().stream().anyMatch(PtxBackend::isMissingMath)) {
            module.linkNeeded(toolchain.libdevice());
            module.functions().stream()
                    .filter(PtxBackend::isMissingMath)
                    .findFirst()
                    .ifPresent(missing -> {
                        throw new Failure(Reason.UNSUPPORTED_PROGRAM, "libdevice has no function " + missing.name());
                    });
        }
        module.functions().stream()
                .filter(function -> !names.contains(function.name()))
                .forEach(Global::internalize);
        module.variables().forEach(Global::internalize);
        module.runPasses(straight ? STRAIGHT_PASSES : "default<O3>");
    }

    @Override
    public byte[] emit(LlvmModule module) {
        byte[] ptx = module.emit();
        if (new String(ptx, US_ASCII).contains("callseq")) {
            // A machine numbers calls across all that it compiles, so this one would give the next program other bytes.
            toolchain.retireGpus();
        }
        return ptx;
    }

    private static boolean isMissingMath(Global function) {
        return function.isDeclaration() && function.isUsed() && function.name().startsWith(DeviceLowering.LIBDEVICE);
    }
}
