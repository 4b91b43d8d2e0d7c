package dev.kiln.sdk;

/** What a {@link Call} passes for one of a function's arguments: a {@link Tensor}, a {@link DeviceBuffer}, or {@link #sameAs}. */
public abstract class Argument {
    Argument() {}

    /** The same memory as the argument at an earlier position. Passing one tensor twice makes two buffers. */
    public static Argument sameAs(int position) {
        if (position < 0) {
            throw new IllegalArgumentException("a position cannot be negative, but is " + position);
        }
        return new Argument() {
            @Override
            dev.kiln.v1.Argument toArgument() {
                return dev.kiln.v1.Argument.newBuilder().setSameAs(position).build();
            }

            @Override
            public String toString() {
                return "sameAs(" + position + ")";
            }
        };
    }

    abstract dev.kiln.v1.Argument toArgument();
}
