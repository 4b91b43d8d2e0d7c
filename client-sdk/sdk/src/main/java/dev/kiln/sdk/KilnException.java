package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.rpc.ErrorInfo;
import dev.kiln.internal.Failure;
import dev.kiln.v1.CommandError;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.PartialOutput;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;

/** A call failed. The message has every diagnostic, each with the line that made its op. */
public final class KilnException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Status.Code code;
    private final com.google.rpc.Status status;

    private KilnException(String message, com.google.rpc.Status status, StatusRuntimeException cause) {
        super(message, cause);
        this.code = cause.getStatus().getCode();
        this.status = status;
    }

    static KilnException from(StatusRuntimeException cause, String server) {
        com.google.rpc.Status status = StatusProto.fromStatusAndTrailers(cause.getStatus(), cause.getTrailers());
        StringBuilder message = new StringBuilder(cause.getStatus().getCode() + ": " + status.getMessage());
        if (status.getMessage().startsWith("gRPC message exceeds maximum size")) {
            // The server's gRPC library refuses this before Kiln sees it.
            message.append("; the limit is the server's kiln.max-request-size");
        }
        if (status.getDetailsCount() == 0) {
            Throwable transport = cause.getCause();
            message.append(" (calling " + server + (transport == null ? "" : ": " + transport.getMessage()) + ")");
        }
        for (Diagnostic diagnostic : details(status, Diagnostic.getDefaultInstance())) {
            String line = Failure.describe(diagnostic);
            if (!status.getMessage().contains(line)) {
                message.append('\n').append(line);
            }
            diagnostic.getNotesList().forEach(note -> message.append("\n  note: " + Failure.describe(note)));
        }
        return new KilnException(message.toString(), status, cause);
    }

    /** The exception for an error that did not end a gRPC call, such as a workspace's command's. */
    public static KilnException forError(CommandError error) {
        return from(StatusProto.toStatusRuntimeException(Failure.toStatus(error)), "");
    }

    /** The failure of a future, as the exception of the thread that waited for it. */
    static RuntimeException rethrown(ExecutionException wrapper) {
        return wrapper.getCause() instanceof KilnException failure
                ? failure.again()
                : new IllegalStateException("the server's answer could not be read", wrapper);
    }

    /** A copy with this thread's stack. One of gRPC's threads made the original, whose stack tells the caller nothing. */
    KilnException again() {
        return new KilnException(
                String.valueOf(getMessage()), status, (StatusRuntimeException) requireNonNull(getCause()));
    }

    /** What to do: INVALID_ARGUMENT means fix the request, UNAVAILABLE retry, and INTERNAL report a bug. */
    public Status.Code code() {
        return code;
    }

    /** The server's stable name for the cause, such as {@code "INVALID_PROGRAM"}. Empty if the server gave none. */
    public String reason() {
        return details(status, ErrorInfo.getDefaultInstance()).stream()
                .map(ErrorInfo::getReason)
                .findFirst()
                .orElse("");
    }

    /** The places in the program that are at fault. */
    public List<Diagnostic> diagnostics() {
        return details(status, Diagnostic.getDefaultInstance());
    }

    /** What a run had printed when it failed. An error has room for only the last few thousand characters. */
    public String stdout() {
        return details(status, PartialOutput.getDefaultInstance()).stream()
                .map(PartialOutput::getStdout)
                .findFirst()
                .orElse("");
    }

    private static <T extends Message> List<T> details(com.google.rpc.Status status, T kind) {
        List<T> found = new ArrayList<>();
        for (Any detail : status.getDetailsList()) {
            if (detail.isSameTypeAs(kind)) {
                try {
                    found.add(detail.unpackSameTypeAs(kind));
                } catch (InvalidProtocolBufferException e) {
                    throw new IllegalStateException("the server sent a malformed " + detail.getTypeUrl(), e);
                }
            }
        }
        return List.copyOf(found);
    }
}
