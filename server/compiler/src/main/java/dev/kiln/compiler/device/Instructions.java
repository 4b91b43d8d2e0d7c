package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.ByteFloatMma;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Launch;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.compiler.ops.Op;
import dev.kiln.internal.Chips.Chip;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Knows which chips and PTX versions have which of NVVM's ops. LLVM aborts on one that its target lacks. */
final class Instructions {
    /** The ops that match need a chip that {@code chips} accepts and {@code wording} describes, and this PTX version. */
    private record Need(Predicate<Operation> ops, Predicate<Chip> chips, String wording, int ptxVersion) {}

    private static final int CLUSTER_CHIP = 90;
    private static final int PTX_WITH_DYNAMIC_STACK = 73;
    private static final int PTX_WITH_LARGE_PARAMETERS = 81;

    /** The newest first, so that an error names all that the op needs. */
    private static final List<Need> NEEDS = List.of(
            only(named("tcgen05.*"), 86, "sm_100a", "sm_103a", "sm_110a"),
            only(named("convert.*f[46]x2.*"), 86, "sm_100a", "sm_103a", "sm_110a", "sm_120a", "sm_121a"),
            only(named("convert\\.f32x4.*"), 87, "sm_100a", "sm_103a"),
            only(named("mma.*block_scale"), 87, "sm_120a", "sm_121a"),
            only(named("wgmma.*"), 80, "sm_90a"),
            only(named("setmaxregister"), 80, "sm_90a", "sm_100a", "sm_103a", "sm_110a", "sm_120a", "sm_121a"),
            since(named("clusterlaunchcontrol.*|st\\.bulk"), 100, 86),
            since(named("fence.*sync_restrict"), 90, 86),
            since(named("fence\\.proxy\\.(acquire|release)"), 90, 83),
            since(named(".*(aggr|total)\\.smem\\.size"), 90, 81),
            since(
                    named("(cp\\.async\\.bulk|elect|fence\\.|prefetch|mbarrier\\.(try_wait|.*_tx)|cluster\\.).*"),
                    90,
                    80),
            since(named("(.*cluster|stmatrix|mapa|griddepcontrol).*"), 90, 78),
            since(op -> ByteFloatMma.of(op).isPresent(), 89, 84),
            since(named("convert.*f8x2.*"), 89, 81),
            since(named("mma\\.sp\\.sync"), 80, 85),
            since(named("(cp\\.async|mbarrier|redux|convert).*"), 80, 70),
            since(Instructions::isAmpereProduct, 80, 70),
            since(named("ldmatrix|mma\\.sync"), 75, 65));

    private static final Set<Nvvm.MMATypes> AMPERE_TYPES =
            Set.of(Nvvm.MMATypes.BF16, Nvvm.MMATypes.TF32, Nvvm.MMATypes.F64);

    private Instructions() {}

    private static Predicate<Operation> named(String pattern) {
        Predicate<String> matches = Pattern.compile("nvvm\\.(" + pattern + ")").asMatchPredicate();
        return op -> matches.test(op.name());
    }

    private static Need since(Predicate<Operation> ops, int generation, int ptxVersion) {
        return new Need(ops, chip -> chip.generation() >= generation, "sm_" + generation + " or later", ptxVersion);
    }

    private static Need only(Predicate<Operation> ops, int ptxVersion, String... chips) {
        return new Need(ops, chip -> List.of(chips).contains(chip.name()), String.join(" or ", chips), ptxVersion);
    }

    /** Of the products with 16 rows, sm_75's mma.sync has just one. */
    private static boolean isAmpereProduct(Operation op) {
        return switch (Op.of(op)) {
            case Nvvm.MmaSync mma ->
                isAmpereShape(mma.shape())
                        || mma.multiplicandAPtxType()
                                .map(AMPERE_TYPES::contains)
                                .orElseGet(() -> mma.operandA()
                                        .getFirst()
                                        .type()
                                        .toString()
                                        .matches(".*(bf16|f64).*"));
            case Nvvm.WmmaMma mma -> AMPERE_TYPES.contains(mma.eltypeA());
            case Nvvm.WmmaLoad load -> AMPERE_TYPES.contains(load.eltype());
            case Nvvm.WmmaStore store -> AMPERE_TYPES.contains(store.eltype());
            default -> false;
        };
    }

    /** The C API cannot read this attribute. */
    private static boolean isAmpereShape(Attribute shape) {
        return shape.toString().contains("m = 16") && !shape.toString().endsWith("k = 8>");
    }

    /** The lowest version that has all the ops of a lowered gpu.module. Throws if the chip lacks one. */
    static int ptxVersion(Unit unit, List<Operation> ops, Chip chip) {
        int version = chip.ptxVersion();
        for (Operation op : ops) {
            String name = op.name();
            if (isDynamicStack(op)) {
                version = Math.max(version, PTX_WITH_DYNAMIC_STACK);
            }
            if (op.is(Llvm.FUNC) && op.hasAttribute(UsedParameters.LARGE)) {
                version = Math.max(version, PTX_WITH_LARGE_PARAMETERS);
            }
            if (!(name.startsWith("nvvm.") || op.is(Llvm.CALL_INTRINSIC)) || isPlainId(name)) {
                continue;
            }
            for (Need need : NEEDS) {
                if (need.ops.test(op)) {
                    if (!need.chips.test(chip)) {
                        throw unit.unsupported(op, "needs " + need.wording + ", but the target is " + chip.name());
                    }
                    version = Math.max(version, need.ptxVersion);
                }
            }
        }
        if (chip.generation() < CLUSTER_CHIP) {
            refuseClusters(unit, ops, chip);
        }
        return version;
    }

    /** Nearly every kernel reads these, and every chip has them, so they skip the patterns. */
    private static boolean isPlainId(String name) {
        return name.startsWith("nvvm.read.") && name.contains("id.") && !name.contains("cluster");
    }

    private static void refuseClusters(Unit unit, List<Operation> ops, Chip chip) {
        Stream.concat(
                        unit.hostOps(Gpu.LAUNCH_FUNC).stream()
                                .filter(op -> !Launch.of(op).cluster().isEmpty()),
                        ops.stream().filter(op -> op.is(Llvm.FUNC) && op.hasAttribute("nvvm.cluster_dim")))
                .findFirst()
                .ifPresent(op -> {
                    throw unit.unsupported(
                            op, "has clusters, which need sm_90 or later, but the target is " + chip.name());
                });
    }

    private static boolean isDynamicStack(Operation op) {
        return op.is(Llvm.INTR_STACKSAVE)
                || (Op.of(op) instanceof Llvm.Alloca alloca
                        && (Constants.integer(alloca.arraySize()).isEmpty()
                                || !op.block().equals(Symbols.functionOf(op).body())));
    }
}
