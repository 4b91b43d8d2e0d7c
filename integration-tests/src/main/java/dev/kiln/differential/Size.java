package dev.kiln.differential;

/** A number that a program's types either show, or leave to run time. */
record Size(int number, boolean dynamic) {
    static Size fixed(int number) {
        return new Size(number, false);
    }

    /** A dynamic one comes from a global that is not constant, so that nothing folds it. */
    String value(Draft draft) {
        if (!dynamic) {
            return draft.index(number);
        }
        String global = ("@number_" + number).replace('-', 'm');
        draft.declare(global, () -> draft.line("memref.global %s : memref<index> = dense<%d>", global, number));
        return draft.let("memref.load %s[] : memref<index>", draft.let("memref.get_global %s : memref<index>", global));
    }

    /** For an op that takes a literal or an operand. */
    String mixed(Draft draft) {
        return dynamic ? value(draft) : toString();
    }

    @Override
    public String toString() {
        return dynamic ? "?" : Integer.toString(number);
    }
}
