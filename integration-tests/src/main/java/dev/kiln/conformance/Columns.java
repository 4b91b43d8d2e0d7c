package dev.kiln.conformance;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Programs over columns, and seeded keys for them. */
final class Columns {
    private static final long[] EXTREMES = {
        Long.MIN_VALUE, Long.MAX_VALUE, -1, 0, 1, Integer.MIN_VALUE, Integer.MAX_VALUE, 1L << 32
    };

    /** How keys are distributed. */
    enum Spread {
        EQUAL,
        FEW,
        SKEWED,
        EXTREME,
        ANY;

        long[] keys(Random random, int rows) {
            return LongStream.generate(() -> switch (this) {
                        case EQUAL -> -7;
                        case FEW -> random.nextInt(4) - 1;
                        case SKEWED -> (long) Math.pow(random.nextDouble(), -1.5);
                        case EXTREME -> EXTREMES[random.nextInt(EXTREMES.length)];
                        case ANY -> random.nextLong();
                    })
                    .limit(rows)
                    .toArray();
        }
    }

    private Columns() {}

    /** A program whose {@code main} returns what {@code body} does. */
    static Program function(List<Type> results, Function<Block, List<Value>> body) {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", results, f -> f.returns(body.apply(f).toArray(Value[]::new)));
        return module.build();
    }

    /** One that returns a size. */
    static Program function(Function<Block, Value> body) {
        return function(List.of(Type.index), f -> List.of(body.apply(f)));
    }

    /** The function's next argument. */
    static Value column(Block function, Type element) {
        return function.addArgument(Type.memref(element, Type.DYNAMIC));
    }

    /** An output of so many rows, as it should be once these have been written to its start. */
    static long[] longs(LongStream written, int rows) {
        return LongStream.concat(
                        written, Arrays.stream(Data.poisoned("i64", rows).toLongArray()))
                .limit(rows)
                .toArray();
    }
}
