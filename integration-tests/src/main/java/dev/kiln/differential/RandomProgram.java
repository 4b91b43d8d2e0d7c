package dev.kiln.differential;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A valid program whose {@code @main} prints hashes of what it computes.
 *
 * @param skipped the steps that it leaves out of its seed's program
 * @param steps those that it has
 */
record RandomProgram(long seed, Set<String> skipped, List<String> steps, String text, String referenceText) {
    private static final int MAX_DEPTH = 2;
    private static final int PRINTED = 3;

    /** Which kinds of steps a program has. One with few kinds has more of each meet. */
    private record Mix(boolean tensors, boolean memrefs, boolean sparse, boolean products) {}

    static RandomProgram of(long seed, Set<String> skipped) {
        var draft = new Draft(seed, skipped);
        int kind = draft.below(12);
        var mix = new Mix(kind < 8, kind >= 4, kind == 0 || (kind == 4 && draft.oneIn(2)), draft.oneIn(5));
        List<Size> sizes = Stream.generate(() -> new Size(size(draft, mix), draft.oneIn(3)))
                .limit(2)
                .toList();
        List<String> elements = Stream.generate(() -> mix.sparse
                        ? draft.of("f32", "f64", "i32")
                        : draft.of(
                                "i1", "i8", "i16", "i32", "i32", "i32", "i64", "i128", "index", "f16", "bf16", "f32",
                                "f32", "f64"))
                .limit(2)
                .toList();
        draft.declare("@main", () -> {
            draft.line("func.func @main() {");
            var scope = new Scope(draft, sizes, elements, List.of(), 0);
            write(scope, mix, 2 + draft.below(4));
            for (int i = 0; i < PRINTED; i++) {
                boolean last = i == 0;
                draft.step(() -> (last
                                ? scope.matrices().reversed().stream().findFirst()
                                : draft.pick(scope.matrices().stream(), Matrix::name))
                        .ifPresent(scope::print));
            }
            draft.line("return");
            draft.line("}");
        });
        return new RandomProgram(seed, skipped, draft.steps(), draft.text(false), draft.text(true));
    }

    /** A product gets tiles from 16 on. */
    private static int size(Draft draft, Mix mix) {
        return mix.products ? draft.of(3, 16, 16, 17, 24, 32, 33, 72) : draft.of(0, 1, 2, 2, 3, 3, 4, 5, 8, 13, 36);
    }

    RandomProgram without(String step) {
        return of(seed, Stream.concat(skipped.stream(), Stream.of(step)).collect(Collectors.toSet()));
    }

    private static void write(Scope scope, Mix mix, int count) {
        for (int i = 0; i < count; i++) {
            scope.draft.step(() -> step(scope, mix));
        }
    }

    private static void step(Scope scope, Mix mix) {
        Draft draft = scope.draft;
        boolean tensors = mix.tensors && (!mix.memrefs || draft.oneIn(2));
        int kind = draft.below(10);
        if (kind < 2 && scope.depth < MAX_DEPTH) {
            var control = new Control(scope, tensors, inner -> write(inner, mix, 1 + draft.below(2)));
            draft.<Runnable>of(
                            control::loop,
                            control::loop,
                            control::whileLoop,
                            control::branch,
                            control::call,
                            scope.depth == 0 ? control::branchLoop : control::call)
                    .run();
        } else if (scope.depth == 0 && draft.oneIn(24)) {
            new Layers(scope, tensors).write();
        } else if (scope.depth == 0 && tensors && draft.oneIn(16)) {
            new Anchors(scope).write();
        } else if (draft.oneIn(40)) {
            new Queries(scope).write();
        } else if (kind < 5 && mix.sparse) {
            new SparseOps(scope).write();
        } else if (kind == 2 && mix.tensors && mix.memrefs) {
            var ops = new TensorOps(scope);
            draft.<Runnable>of(ops::toMemref, ops::fromMemref).run();
        } else if (kind < 6) {
            var linalg = new Linalg(scope, tensors);
            if (draft.oneIn(mix.products ? 2 : 8)) {
                linalg.product();
            } else {
                draft.<Runnable>of(
                                linalg::elementwise,
                                linalg::elementwise,
                                linalg::elementwise,
                                linalg::reduce,
                                linalg::reduce,
                                linalg::firstRow)
                        .run();
            }
        } else if (tensors) {
            var ops = new TensorOps(scope);
            draft.<Runnable>of(
                            ops::arithmetic,
                            ops::insert,
                            ops::insert,
                            ops::slice,
                            ops::slice,
                            ops::reshape,
                            ops::pad,
                            ops::concat,
                            ops::tile)
                    .run();
        } else {
            var loops = new Loops(scope);
            draft.<Runnable>of(
                            loops::map,
                            loops::map,
                            loops::inOrder,
                            loops::inOrder,
                            loops::reduce,
                            loops::touch,
                            loops::copy,
                            new Views(scope)::alias)
                    .run();
        }
    }
}
