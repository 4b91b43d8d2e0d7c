package dev.kiln.worker;

import static java.util.Objects.requireNonNull;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.Budget;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;

/** The files in this executor's shared directory. The front makes them, and each is removed here once it is of no more use. */
final class SharedFiles {
    private static final int ZEROS_BYTES = 1 << 20;

    /** {@code unmap} removes the file too. */
    record Mapping(MemorySegment pages, Runnable unmap) {}

    private SharedFiles() {}

    static Path path(String name) {
        return Path.of(requireNonNull(System.getProperty("kiln.shared-directory")), name);
    }

    /** Gives an empty file its pages now, since touching one that a full file system cannot give would kill this process. */
    static Mapping fill(String name, long bytes) {
        Budget.take(bytes, 0);
        try (FileChannel file = FileChannel.open(path(name), StandardOpenOption.READ, StandardOpenOption.WRITE);
                Arena arena = Arena.ofConfined()) {
            ByteBuffer zeros = arena.allocate(ZEROS_BYTES).asByteBuffer();
            // An empty mapping would have no address.
            for (long left = Math.max(bytes, 1); left > 0; ) {
                left -= file.write(zeros.clear().limit((int) Math.min(ZEROS_BYTES, left)));
            }
            Mapping mapping = map(name, file, FileChannel.MapMode.READ_WRITE);
            return new Mapping(mapping.pages.asSlice(0, bytes), () -> {
                mapping.unmap.run();
                Budget.giveBack(bytes, 0);
            });
        } catch (IOException e) {
            Budget.giveBack(bytes, 0);
            throw new RunError(
                    Reason.OUT_OF_MEMORY,
                    "needs " + bytes + " bytes in kiln.shared-memory-directory: " + e.getMessage());
        }
    }

    /** Another executor's file, which that one's budget counts. */
    static Mapping read(String name) throws IOException {
        try (FileChannel file = FileChannel.open(path(name))) {
            return map(name, file, FileChannel.MapMode.READ_ONLY);
        }
    }

    @SuppressWarnings("MustBeClosedChecker") // The mapping closes it.
    private static Mapping map(String name, FileChannel file, FileChannel.MapMode mode) throws IOException {
        Arena arena = Arena.ofConfined();
        return new Mapping(file.map(mode, 0, file.size(), arena), () -> {
            arena.close();
            remove(name);
        });
    }

    static void remove(String name) {
        var _ = path(name).toFile().delete();
    }

    /** A front that is killed cannot do this. */
    static void removeAll() {
        String directory = System.getProperty("kiln.shared-directory");
        String[] names = directory == null ? null : Path.of(directory).toFile().list();
        if (names != null) {
            Stream.of(names).forEach(SharedFiles::remove);
        }
    }
}
