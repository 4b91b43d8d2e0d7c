package dev.kiln.protocol;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;

/** Length-prefixed messages on a socket. One thread may send while another receives. */
public final class Connection implements Closeable {
    /** Most messages then take one system call on each side. */
    private static final int BUFFER_BYTES = 64 << 10;

    private final SocketChannel socket;
    private final InputStream in;
    private final OutputStream out;

    public Connection(SocketChannel socket) {
        this.socket = socket;
        in = new BufferedInputStream(Channels.newInputStream(socket), BUFFER_BYTES);
        out = new BufferedOutputStream(Channels.newOutputStream(socket), BUFFER_BYTES);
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
        T message = parser.parseDelimitedFrom(in);
        if (message == null) {
            throw new EOFException("the peer closed the connection");
        }
        return message;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
