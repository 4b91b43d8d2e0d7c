package dev.kiln.sdk;

/**
 * An op of a program that was read, whose dialect's classes are not on the class path. The methods of {@link Op} read
 * and edit it, and it goes back to the server as it came.
 */
public final class UntypedOp extends Op<UntypedOp> {
    private UntypedOp(AbstractOpBuilder<UntypedOp> builder) {
        super(builder);
    }

    static AbstractOpBuilder<UntypedOp> blank(String name) {
        return new Blank(name);
    }

    @Override
    protected UntypedOp whenAdded() {
        return this;
    }

    private static final class Blank extends AbstractOpBuilder<UntypedOp> {
        Blank(String name) {
            super(name, /* isolated= */ false, /* terminator= */ false);
            declareVariadicResult("");
        }

        @Override
        public UntypedOp build() {
            return new UntypedOp(this);
        }
    }
}
