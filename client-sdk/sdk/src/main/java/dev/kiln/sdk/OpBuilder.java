package dev.kiln.sdk;

/**
 * The last stage of an op's builder, which only a builder with all its required fields reaches. Pass it to {@link
 * Block#add(OpBuilder)}. A builder makes one op, and each field can be set once. Only the SDK implements this.
 *
 * @param <R> what adding the op returns: a {@link Value} if it always has one result, and else the op
 */
public interface OpBuilder<R> {
    /** Sets an attribute that belongs to a dialect and not to the op, such as {@code gpu.kernel}. */
    OpBuilder<R> attribute(String name, Attribute value);

    /**
     * Makes diagnostics point at this place, in place of the Java line that started the builder: for a program that is
     * translated from another language. Lines and columns count from 1, and 0 means unknown.
     */
    OpBuilder<R> at(String file, int line, int column);

    /** Makes the op, which is in no block yet. */
    Op<R> build();
}
