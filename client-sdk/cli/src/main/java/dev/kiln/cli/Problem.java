package dev.kiln.cli;

import io.grpc.Status;

/** Ends a command with a message, for a fault that the command line finds itself. */
final class Problem extends RuntimeException {
    private static final long serialVersionUID = 1;

    final Status.Code code;

    /** A fault in what the user gave. */
    Problem(String message) {
        this(Status.Code.INVALID_ARGUMENT, message);
    }

    Problem(Status.Code code, String message) {
        super(message);
        this.code = code;
    }
}
