package dev.kiln.cli;

import io.grpc.Status;

/** How a command ended, which tells a script what to do next. */
enum Exit {
    OK(0),
    BAD_INPUT(1),
    USAGE(2),
    SERVER(3),
    BUG(4);

    final int code;

    Exit(int code) {
        this.code = code;
    }

    static Exit of(Status.Code status) {
        return switch (status) {
            case INVALID_ARGUMENT, NOT_FOUND, OUT_OF_RANGE -> BAD_INPUT;
            case INTERNAL, DATA_LOSS -> BUG;
            default -> SERVER;
        };
    }
}
