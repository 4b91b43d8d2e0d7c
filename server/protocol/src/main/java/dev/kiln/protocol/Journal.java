package dev.kiln.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** What a child is doing, kept in a shared file so that the front can read it after a crash. */
public final class Journal {
    /** Who has the child's thread. */
    public enum Doing {
        KILN,
        HOST_CODE,
        RUNTIME_CALL
    }

    /**
     * The last that a child wrote.
     *
     * @param step how many of a workspace's steps came before this one
     * @param site for a runtime call, a position in the executable's sites, or negative
     * @param text what the run had printed, or the stages that the compiler had finished; only the end if it was long
     */
    public record Entry(Doing doing, long step, int site, String text) {}

    private static final int DOING = 0;
    private static final int SITE = 4;
    private static final int STEP = 8;
    private static final int TEXT_LENGTH = 16;
    private static final int TEXT = 24;
    private static final int TEXT_BYTES = 1 << 20;

    private final ByteBuffer file;
    private long textLength;

    public Journal(FileChannel file) throws IOException {
        this.file = file.map(FileChannel.MapMode.READ_WRITE, 0, TEXT + TEXT_BYTES);
    }

    /** Starts on a new piece of work. */
    public void begin(long step) {
        textLength = 0;
        file.putLong(STEP, step).putLong(TEXT_LENGTH, 0);
        doing(Doing.KILN, -1);
    }

    @SuppressWarnings("EnumOrdinal") // Both sides are one build.
    public void doing(Doing doing, int site) {
        file.putInt(DOING, doing.ordinal()).putInt(SITE, site);
    }

    public void append(String text) {
        for (byte each : text.getBytes(UTF_8)) {
            file.put(TEXT + (int) (textLength++ % TEXT_BYTES), each);
        }
        file.putLong(TEXT_LENGTH, textLength);
    }

    /** A faulting program may have written anything here, so no field is trusted. */
    public static Entry read(FileChannel file) throws IOException {
        ByteBuffer all = ByteBuffer.allocate(TEXT + TEXT_BYTES);
        file.read(all, 0);
        long length = Math.max(all.getLong(TEXT_LENGTH), 0);
        int end = (int) (length % TEXT_BYTES);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        if (length >= TEXT_BYTES) {
            text.write(all.array(), TEXT + end, TEXT_BYTES - end);
        }
        text.write(all.array(), TEXT, end);
        Doing[] kinds = Doing.values();
        return new Entry(
                kinds[Math.floorMod(all.getInt(DOING), kinds.length)],
                all.getLong(STEP),
                all.getInt(SITE),
                text.toString(UTF_8));
    }
}
