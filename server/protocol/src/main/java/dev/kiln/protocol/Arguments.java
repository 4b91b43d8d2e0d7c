package dev.kiln.protocol;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.TensorCodec;
import dev.kiln.v1.Argument;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Reads a run's arguments, and checks that each is sound in itself. The runtime checks them against the function. */
public final class Arguments {
    private Arguments() {}

    /**
     * One value for each argument; {@code same_as} repeats an earlier one.
     *
     * @param buffer takes a buffer's name, and the argument's position
     */
    public static <T> List<T> read(
            List<Argument> arguments, Function<TensorCodec.Dense, T> tensor, BiFunction<String, Integer, T> buffer) {
        List<T> values = new ArrayList<>(arguments.size());
        for (Argument argument : arguments) {
            int position = values.size();
            values.add(
                    switch (argument.getValueCase()) {
                        case TENSOR ->
                            tensor.apply(TensorCodec.decode(argument.getTensor(), place(position) + ".tensor"));
                        case BUFFER -> buffer.apply(argument.getBuffer(), position);
                        case SAME_AS -> values.get(earlier(argument.getSameAs(), position));
                        case VALUE_NOT_SET ->
                            throw new Failure(
                                    Reason.INVALID_REQUEST,
                                    place(position) + ": give tensor or same_as, or in a workspace buffer");
                    });
        }
        return values;
    }

    public static String place(int position) {
        return "arguments[" + position + "]";
    }

    private static int earlier(int other, int position) {
        if (other < 0 || other >= position) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    place(position) + ".same_as: " + Integer.toUnsignedString(other)
                            + " is not the position of an earlier argument");
        }
        return other;
    }
}
