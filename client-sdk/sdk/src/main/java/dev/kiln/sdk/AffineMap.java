package dev.kiln.sdk;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A function from dimensions and symbols to indices. Two maps are equal when they are spelled alike. */
public final class AffineMap extends Spelled {

    private AffineMap(String syntax) {
        super(syntax);
    }

    /** Any map, in MLIR's syntax, which the server checks: {@code "(i)[n] -> (n - i)"}. */
    public static AffineMap mlir(String syntax) {
        return new AffineMap(syntax);
    }

    /** A map of this many dimensions and symbols: {@code of(1, 1, d(0).plus(s(0)))}. */
    public static AffineMap of(int dimensions, int symbols, AffineExpr... results) {
        return of(dimensions, symbols, List.of(results));
    }

    /** A map of this many dimensions and symbols. */
    public static AffineMap of(int dimensions, int symbols, List<AffineExpr> results) {
        return new AffineMap(inputs(dimensions, symbols, results) + " -> " + tuple(results));
    }

    /** "(d0)[s0]", once it is checked that these expressions use no others. */
    static String inputs(int dimensions, int symbols, List<AffineExpr> results) {
        String inputs = dimensions + " dimensions and " + symbols + " symbols";
        if (dimensions < 0 || symbols < 0) {
            throw new IllegalArgumentException("there cannot be " + inputs);
        }
        for (AffineExpr result : results) {
            if (result.dimensions > dimensions || result.symbols > symbols) {
                throw new IllegalArgumentException(result + " does not fit " + inputs);
            }
        }
        String symbolList = symbols == 0 ? "" : first(symbols, AffineExpr::s).toString();
        return tuple(first(dimensions, AffineExpr::d)) + symbolList;
    }

    /** The map that returns its dimensions. */
    public static AffineMap identity(int dimensions) {
        return of(dimensions, 0, first(dimensions, AffineExpr::d));
    }

    private static List<AffineExpr> first(int count, IntFunction<AffineExpr> at) {
        return IntStream.range(0, count).mapToObj(at).toList();
    }
}
