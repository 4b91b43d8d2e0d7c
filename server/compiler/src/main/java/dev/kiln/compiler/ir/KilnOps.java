package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Op;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.internal.catalog.Catalog;
import dev.kiln.internal.v1.PartSpec;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** What the ops of the kiln dialect that have regions share. */
public final class KilnOps {
    public static final String PREFIX = "kiln.";
    public static final String CHECKED_PREFIX = "kiln.checked_";
    public static final String WHERE = "where";
    public static final String STARTS = "starts";
    public static final String KEYS = "keys";
    public static final String VALUES = "values";
    public static final String COMBINER = "combiner";

    private KilnOps() {}

    public static boolean hasRows(Operation op) {
        return op.name().startsWith(PREFIX) && !op.regions().isEmpty();
    }

    /** Whether the op is such a one or a parallel loop, either of which gives checked arithmetic its row. */
    public static boolean isLoop(Operation op) {
        return op.is(Scf.PARALLEL) || hasRows(op);
    }

    /** The block of a region, if the op has that region and it is not empty. */
    public static Optional<Block> block(Operation op, String region) {
        int position = Catalog.op(op.name()).orElseThrow().getRegionsList().stream()
                .map(PartSpec::getName)
                .toList()
                .indexOf(region);
        return position < 0
                ? Optional.empty()
                : op.region(position).blocks().stream().findFirst();
    }

    /** What a region yields; nothing if it is empty. */
    public static List<Value> yielded(Operation op, String region) {
        return block(op, region)
                .map(block -> block.operations().getLast().operands())
                .orElse(List.of());
    }

    public static List<Type> types(Operation op, String region) {
        return Emitter.types(yielded(op, region));
    }

    /** The columns that the op writes. */
    public static List<Value> outputs(Operation op) {
        return switch (Op.of(op)) {
            case Kiln.Scan scan -> scan.outputs();
            case Kiln.Compact compact -> compact.outputs();
            case Kiln.Sort sort -> sort.outputs();
            case Kiln.TopK top -> top.outputs();
            case Kiln.GroupBy group -> group.outputs();
            case Kiln.HashJoin join -> join.outputs();
            default -> List.of();
        };
    }

    /** The names in the attribute "reductions", if the op has it. */
    public static List<String> reductions(Operation op) {
        return op.findAttribute(Kiln.Scan.REDUCTIONS).map(Attribute::asArray).orElse(List.of()).stream()
                .flatMap(kind ->
                        Arrays.stream(Arith.AtomicRMWKind.values()).filter(each -> each.number() == kind.asLong()))
                .map(Arith.AtomicRMWKind::keyword)
                .toList();
    }

    /** For each key, whether it sorts downwards. */
    public static List<Boolean> descending(Operation op) {
        return op.findAttribute(Kiln.Sort.DESCENDING)
                .map(Attribute::asBooleans)
                .orElseGet(() -> Collections.nCopies(yielded(op, KEYS).size(), false));
    }
}
