package dev.kiln.sdk;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.regex.Pattern;

/** A shared buffer's file, and where in it the buffer starts. */
record SharedFile(Path path, long start) {
    /** A server must not get this process to write any other file. */
    private static final Pattern SERVERS = Pattern.compile("/(.*/)?kiln-\\d+/[0-9a-f]{32}");

    static SharedFile of(String path, long bytes) throws IOException {
        if (!SERVERS.matcher(path).matches() || Files.size(Path.of(path)) < bytes) {
            throw new IOException("it is not a shared buffer's file");
        }
        return new SharedFile(Path.of(path), 0);
    }

    SharedFile from(long offset) {
        return new SharedFile(path, start + offset);
    }

    ByteBuffer map(long offset, int length) {
        try (FileChannel file =
                FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
            return file.map(FileChannel.MapMode.READ_WRITE, start + offset, length)
                    .order(ByteOrder.LITTLE_ENDIAN);
        } catch (NoSuchFileException e) {
            throw new IllegalStateException("the buffer has been freed", e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
