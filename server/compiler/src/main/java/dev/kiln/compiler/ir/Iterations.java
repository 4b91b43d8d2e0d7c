package dev.kiln.compiler.ir;

import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import java.util.Optional;

/** Records which of a generated kernel's ops belong to which iteration of a parallel loop, for the sanitizer. */
public final class Iterations {
    private static final String LOOP = "kiln.iterations";
    private static final String TURN = "kiln.turn";

    /**
     * An {@code scf.for} that runs a thread's share of a parallel loop.
     *
     * @param resumes whether the loop before it runs other iterations of the same parallel loop
     * @param turns how many iterations its body interleaves, if their ops have a {@link Turn}; else 0
     */
    public record Share(boolean resumes, int turns) {}

    /** The iteration that an op belongs to. With a {@code step}, each element of its vector belongs to one that much later. */
    public record Turn(int first, int step) {}

    private Iterations() {}

    public static void mark(Operation loop, Share share) {
        loop.setAttribute(LOOP, Attribute.denseI64(loop.scope(), share.resumes ? 1 : 0, share.turns));
    }

    public static void mark(Operation op, Turn turn) {
        op.setAttribute(TURN, Attribute.denseI64(op.scope(), turn.first, turn.step));
    }

    public static Optional<Share> share(Operation op) {
        return op.is(ParallelLoop.NAME)
                ? Optional.of(new Share(false, 0))
                : op.findAttribute(LOOP)
                        .map(Attribute::asLongs)
                        .map(pair ->
                                new Share(pair.getFirst() != 0, pair.getLast().intValue()));
    }

    public static Optional<Turn> turn(Operation op) {
        return op.findAttribute(TURN)
                .map(Attribute::asLongs)
                .map(pair -> new Turn(pair.getFirst().intValue(), pair.getLast().intValue()));
    }
}
