package dev.kiln.compiler.contraction;

import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What tensor cores take of a term.
 *
 * @param goal the value on the way from the load to the multiplication that has that type
 * @param isShifted whether the term adds a constant to it, as a quantized product does
 */
public record Factor(Kind kind, Value goal, boolean isShifted) {
    /** Named as in PTX. */
    public enum Kind {
        F16(2, 75),
        BF16(2, 80),
        TF32(4, 80),
        S8(1, 75),
        U8(1, 75),
        E4M3(1, 89),
        E5M2(1, 89);

        private final int bytes;
        private final int firstGeneration;

        Kind(int bytes, int firstGeneration) {
            this.bytes = bytes;
            this.firstGeneration = firstGeneration;
        }

        public int bytes() {
            return bytes;
        }

        public boolean isOn(int generation) {
            return generation >= firstGeneration;
        }

        public boolean isInteger() {
            return this == S8 || this == U8;
        }

        public boolean isByteFloat() {
            return this == E4M3 || this == E5M2;
        }

        public String sumType() {
            return isInteger() ? "i32" : "f32";
        }

        private boolean goesWith(Kind other) {
            return this == other || (isInteger() && other.isInteger()) || (isByteFloat() && other.isByteFloat());
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final Map<String, Kind> FLOATS =
            Map.of("f16", Kind.F16, "bf16", Kind.BF16, "f8E4M3FN", Kind.E4M3, "f8E5M2", Kind.E5M2);

    /** The left and the right one, if a chip's tensor cores can do the product. */
    public static Optional<List<Factor>> of(Product product, int generation, boolean allowsTf32) {
        List<Term> terms = List.of(product.left(), product.right());
        List<Factor> exact = terms.stream()
                .flatMap(term -> exact(product.indices(), term).stream())
                .toList();
        List<Factor> cut = terms.stream()
                .filter(term -> allowsTf32 && term.value().type().toString().equals("f32"))
                .map(term -> new Factor(Kind.TF32, term.value(), false))
                .toList();
        return Stream.of(exact, cut)
                .filter(both -> both.size() == 2
                        && both.getFirst().kind.goesWith(both.getLast().kind)
                        && both.getFirst().kind.isOn(generation)
                        && both.getFirst()
                                .kind
                                .sumType()
                                .equals(product.sumType().toString()))
                .findFirst();
    }

    /** One that loses none of the term's bits. */
    public static Optional<Factor> exact(Indices indices, Term term) {
        Value wide = term.unshifted(indices);
        Value goal = Term.narrow(wide);
        Optional<Kind> kind = goal.type().toString().equals("i8")
                ? Term.extension(wide).map(op -> op.is(Arith.EXTSI) ? Kind.S8 : Kind.U8)
                : Optional.ofNullable(FLOATS.get(goal.type().toString()));
        return kind.map(found -> new Factor(found, goal, !wide.equals(term.value())));
    }
}
