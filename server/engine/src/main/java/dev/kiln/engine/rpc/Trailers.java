package dev.kiln.engine.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Any;
import com.google.rpc.Status;
import dev.kiln.internal.Failure;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.PartialOutput;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.List;

/** Fits an error into gRPC's trailers. A client drops the whole error if they pass 8 KiB. */
final class Trailers {
    /** The rest is for the other headers. */
    private static final int ROOM_BYTES = 7600;

    private static final int TEXT_BYTES = 600;

    private Trailers() {}

    /** The failure's status, with as much of the end of a run's output as the diagnostics leave room for. */
    static Status fit(Failure failure) {
        Status silent = fitDiagnostics(failure.withStdout(""));
        String stdout = failure.stdout();
        for (int length = Math.min(stdout.length(), ROOM_BYTES); length > 0; length = length * 9 / 10) {
            int start = stdout.length() - length;
            String end = stdout.substring(Character.isLowSurrogate(stdout.charAt(start)) ? start + 1 : start);
            Status status = silent.toBuilder()
                    .addDetails(Any.pack(PartialOutput.newBuilder()
                            .setStdout(end)
                            .setTruncated(start > 0)
                            .build()))
                    .build();
            if (fits(status)) {
                return status;
            }
        }
        return silent;
    }

    /** The failure's status: whole if it fits, or else with texts cut short and only the first diagnostics. */
    private static Status fitDiagnostics(Failure failure) {
        Status whole = failure.toStatus();
        if (fits(whole)) {
            return whole;
        }
        List<Diagnostic> kept = new ArrayList<>();
        for (Diagnostic diagnostic : failure.diagnostics()) {
            kept.add(clip(diagnostic));
            if (!fits(trimmed(failure, kept))) {
                kept.set(
                        kept.size() - 1, kept.getLast().toBuilder().clearNotes().build());
            }
            if (!fits(trimmed(failure, kept))) {
                kept.removeLast();
                break;
            }
        }
        return trimmed(failure, kept);
    }

    private static Status trimmed(Failure failure, List<Diagnostic> kept) {
        String message = "%s (trimmed to fit gRPC's trailers, with %d of %d diagnostics; REST gives the whole error)"
                .formatted(
                        clip(String.valueOf(failure.getMessage())),
                        kept.size(),
                        failure.diagnostics().size());
        return new Failure(failure.reason(), message, kept).toStatus();
    }

    /** The message goes once by itself, where a byte may take three, and once within the status, in base64. */
    private static boolean fits(Status status) {
        return 3L * status.getMessageBytes().size() + 4L * status.getSerializedSize() / 3 <= ROOM_BYTES;
    }

    private static Diagnostic clip(Diagnostic diagnostic) {
        return diagnostic.toBuilder()
                .setMessage(clip(diagnostic.getMessage()))
                .clearNotes()
                .addAllNotes(
                        diagnostic.getNotesList().stream().map(Trailers::clip).toList())
                .build();
    }

    private static String clip(String text) {
        CharBuffer rest = CharBuffer.wrap(text);
        UTF_8.newEncoder().encode(rest, ByteBuffer.allocate(TEXT_BYTES), true);
        return rest.hasRemaining() ? text.substring(0, rest.position()) + "..." : text;
    }
}
