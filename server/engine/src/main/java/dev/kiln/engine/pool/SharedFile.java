package dev.kiln.engine.pool;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Moves bytes to and from a child's shared file. The front never maps the file, so a child cannot fault it. */
public final class SharedFile {
    /** Java passes heap bytes through a native buffer of the same size; one this small stays in the CPU's cache. */
    private static final int CHUNK_BYTES = 256 << 10;

    private SharedFile() {}

    /** One thread at a time may write to a file. */
    public static void write(FileChannel file, long offset, ByteString bytes) throws IOException {
        file.position(offset);
        for (int done = 0; done < bytes.size(); ) {
            ByteString chunk = bytes.substring(done, done + Math.min(CHUNK_BYTES, bytes.size() - done));
            done += (int) file.write(chunk.asReadOnlyByteBufferList().toArray(ByteBuffer[]::new));
        }
    }

    public static ByteString read(FileChannel file, long offset, int bytes) throws IOException {
        ByteBuffer data = ByteBuffer.allocate(bytes);
        for (int done = 0; done < bytes; ) {
            int count = file.read(data.slice(done, Math.min(CHUNK_BYTES, bytes - done)), offset + done);
            if (count < 0) {
                throw new EOFException("a tensor lies outside the shared file");
            }
            done += count;
        }
        return UnsafeByteOperations.unsafeWrap(data);
    }
}
