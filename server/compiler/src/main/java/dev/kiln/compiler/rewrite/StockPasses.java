package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** MLIR's own passes that both host and device code need. Each runs only if the code has an op for it. */
public final class StockPasses {
    private record Step(Predicate<String> wantedBy, String passes) {}

    private static final Set<String> VIEWS = Set.of("memref.subview", "memref.expand_shape", "memref.collapse_shape");

    private static final List<Step> TO_BRANCHES = List.of(
            new Step(name -> name.startsWith("complex."), "convert-complex-to-standard"),
            new Step("vector.mask"::equals, "func.func(lower-vector-mask)"),
            new Step("vector.multi_reduction"::equals, "func.func(lower-vector-multi-reduction)"),
            new Step(
                    name -> name.startsWith("vector.transfer_"),
                    "convert-vector-to-scf{full-unroll=true},lower-affine"),
            new Step("memref.reshape"::equals, "memref-expand"),
            new Step(VIEWS::contains, "expand-strided-metadata,lower-affine"),
            new Step(name -> name.startsWith("scf.") || name.startsWith("vector.transfer_"), "convert-scf-to-cf"));

    private StockPasses() {}

    /** Turns {@code gpu.launch} into a kernel and a {@code gpu.launch_func}. */
    public static void outlineLaunches(Unit unit) {
        if (!unit.hostOps("gpu.launch").isEmpty()) {
            unit.module().runPasses("gpu-launch-sink-index-computations,gpu-kernel-outlining");
        }
    }

    /** Removes views and structured control flow, and then runs {@code conversion}. */
    public static void lower(Operation module, String conversion) {
        Set<String> names = module.walk().stream().map(Operation::name).collect(Collectors.toSet());
        var passes = new StringJoiner(",");
        TO_BRANCHES.stream()
                .filter(step -> names.stream().anyMatch(step.wantedBy))
                .forEach(step -> passes.add(step.passes));
        module.runPasses(passes.add(conversion).toString());
    }

    /** An op that translation to LLVM IR cannot take, among a module and its ops. A mere cast is the last choice. */
    public static Optional<Operation> leftover(List<Operation> moduleAndOps) {
        return moduleAndOps.stream()
                .skip(1)
                .filter(op -> !op.name().startsWith("llvm.") && !op.name().startsWith("nvvm."))
                .min(Comparator.comparing(op -> op.is("builtin.unrealized_conversion_cast")));
    }
}
