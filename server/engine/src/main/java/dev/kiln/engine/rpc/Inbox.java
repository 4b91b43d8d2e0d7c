package dev.kiln.engine.rpc;

import io.grpc.Detachable;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * A stream's messages that have come and are not yet read. They stay in the transport's buffers, so that a long upload makes
 * no garbage and costs the event loop no copy. Not safe for threads.
 */
final class Inbox {
    /** One message. */
    record Letter(InputStream content, int bytes) {
        void discard() {
            try {
                content.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    static final MethodDescriptor.Marshaller<Letter> LETTERS = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(Letter letter) {
            return letter.content;
        }

        // Only a compressed message must be read at once.
        @Override
        public Letter parse(InputStream in) {
            try {
                InputStream kept =
                        in instanceof Detachable lent ? lent.detach() : new ByteArrayInputStream(in.readAllBytes());
                return new Letter(kept, kept.available());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private static final long READ_AHEAD_BYTES = 2 << 20;
    private static final int LETTER_OVERHEAD_BYTES = 256;

    private final Queue<Letter> letters = new ArrayDeque<>();
    private long queuedBytes;

    void add(Letter letter) {
        letters.add(letter);
        queuedBytes += letter.bytes + LETTER_OVERHEAD_BYTES;
    }

    boolean isEmpty() {
        return letters.isEmpty();
    }

    boolean hasRoom() {
        return queuedBytes < READ_AHEAD_BYTES;
    }

    Letter remove() {
        Letter letter = letters.remove();
        queuedBytes -= letter.bytes + LETTER_OVERHEAD_BYTES;
        return letter;
    }

    void discardAll() {
        while (!isEmpty()) {
            remove().discard();
        }
    }
}
