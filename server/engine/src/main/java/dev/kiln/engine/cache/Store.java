package dev.kiln.engine.cache;

import java.io.IOException;
import java.util.Optional;

/** Bytes by name, outside this process. Names are 64 hex digits. Many threads read, and one writes. */
public interface Store {
    /** False if a read would surely give nothing. It is quick enough for an event loop. */
    boolean mayHave(String name);

    /** Whether a write of this size is worth trying now. */
    boolean takes(long bytes);

    Optional<byte[]> read(String name) throws IOException;

    /** Marks an entry as just used, and tells whether there is one. */
    boolean touch(String name) throws IOException;

    /** Readers see all of the entry, or none of it. */
    void write(String name, byte[] entry) throws IOException;

    void remove(String name) throws IOException;

    /** What it holds, if it knows. */
    default long bytes() {
        return 0;
    }

    /** When a write that is asked for now should be made. Both are times of {@link System#nanoTime}. */
    default long writeTime(long now) {
        return now;
    }
}
