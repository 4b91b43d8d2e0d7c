package dev.kiln.compiler.matmul;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Knows which sizes are equal when an op runs: by how they are made, and by the assertions before it in its block. */
final class EqualSizes {
    private final Map<Object, Object> parents = new HashMap<>();

    EqualSizes(Operation op) {
        op.block().operations().stream()
                .takeWhile(earlier -> !earlier.equals(op))
                .filter(earlier -> earlier.is("cf.assert"))
                .flatMap(assertion -> assertion.operand(0).definition().stream())
                .filter(test ->
                        test.is("arith.cmpi") && test.attribute("predicate").asLong() == 0)
                .forEach(test -> {
                    if (!equal(test.operand(0), test.operand(1))) {
                        parents.put(root(test.operand(0)), root(test.operand(1)));
                    }
                });
    }

    boolean equal(Value a, Value b) {
        return root(a).equals(root(b));
    }

    private Object root(Value size) {
        Object root = origin(size);
        while (parents.containsKey(root)) {
            root = parents.get(root);
        }
        return root;
    }

    private static Object origin(Value size) {
        Optional<Long> constant = Constants.integer(size);
        if (constant.isPresent()) {
            return constant.get();
        }
        return size.definition()
                .filter(op -> op.is("memref.dim") && op.operand(0).type().isMemRef())
                .flatMap(op -> Constants.integer(op.operand(1))
                        .filter(dimension -> dimension >= 0
                                && dimension < op.operand(0).type().rank())
                        .map(dimension -> origin(op.operand(0), dimension.intValue())))
                .orElse(size);
    }

    private static Object origin(Value memref, int dimension) {
        List<Long> shape = memref.type().shape();
        if (shape.get(dimension) != Type.DYNAMIC) {
            return shape.get(dimension);
        }
        long earlier = shape.subList(0, dimension).stream()
                .filter(size -> size == Type.DYNAMIC)
                .count();
        return memref.definition()
                .filter(op -> op.is("memref.alloc"))
                .map(alloc -> origin(alloc.operand((int) earlier)))
                .orElse(List.of(memref, dimension));
    }
}
