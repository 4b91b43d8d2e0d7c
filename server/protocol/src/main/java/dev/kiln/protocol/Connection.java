package dev.kiln.protocol;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/** Length-prefixed messages on a socket. One thread may send while another receives. */
public final class Connection implements Closeable {
    /** Most messages then take one system call on each side. */
    private static final int BUFFER_BYTES = 64 << 10;

    /** A channel copies all that it is offered to native memory, again for each part that the socket takes, and keeps that memory. */
    private static final int PIECE_BYTES = 256 << 10;

    private final SocketChannel socket;
    private final InputStream in;
    private final OutputStream out;

    public Connection(SocketChannel socket) {
        this.socket = socket;
        in = new BufferedInputStream(Channels.newInputStream(socket), BUFFER_BYTES);
        out = new BufferedOutputStream(Channels.newOutputStream(socket), BUFFER_BYTES) {
            @Override
            public void write(byte[] bytes, int start, int length) throws IOException {
                for (int done = 0; done < length; done += PIECE_BYTES) {
                    super.write(bytes, start + done, Math.min(PIECE_BYTES, length - done));
                }
            }
        };
    }

    public void send(MessageLite message) throws IOException {
        message.writeDelimitedTo(out);
        out.flush();
    }

    /**
     * Waits for the next message.
     *
     * @throws EOFException if the peer ended having read all that was sent to it. Linux reports a
     *     peer that left bytes unread as a reset, which is another exception.
     */
    public <T> T receive(Parser<T> parser) throws IOException {
        int first = in.read();
        if (first < 0) {
            throw new EOFException("the peer closed the connection");
        }
        int size = CodedInputStream.readRawVarint32(first, in);
        byte[] bytes = new byte[size];
        for (int done = 0; done < size; done += PIECE_BYTES) {
            int piece = Math.min(PIECE_BYTES, size - done);
            if (in.readNBytes(bytes, done, piece) < piece) {
                throw new IOException("the peer ended within a message");
            }
        }
        CodedInputStream message = UnsafeByteOperations.unsafeWrap(bytes).newCodedInput();
        // Programs, code and downloads then stay where they are.
        message.enableAliasing(true);
        return parser.parseFrom(message);
    }

    /** Waits at most so long for a message to begin, or the peer to end. No other thread may use the connection meanwhile. */
    public boolean awaitInput(Duration patience) throws IOException {
        if (in.available() > 0) {
            return true;
        }
        try (Selector selector = Selector.open()) {
            socket.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            return selector.select(patience.toMillis()) > 0;
        } finally {
            socket.configureBlocking(true);
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
