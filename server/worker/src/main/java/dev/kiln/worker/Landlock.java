package dev.kiln.worker;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.worker.Libc.Errno;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The files that a thread may use. Under any such rules it also cannot trace, or look into, a process outside them. */
final class Landlock {
    private static final long EXECUTE = 1;
    private static final long WRITE_FILE = 1 << 1;
    private static final long READ_FILE = 1 << 2;
    private static final long READ_DIRECTORY = 1 << 3;
    static final long REMOVE_DIRECTORY = 1 << 4;
    static final long REMOVE_FILE = 1 << 5;
    private static final long MAKE_DIRECTORY = 1 << 7;
    private static final long MAKE_FILE = 1 << 8;
    private static final long TRUNCATE = 1 << 14;
    private static final long FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;

    static final long READ = EXECUTE | READ_FILE | READ_DIRECTORY;
    static final long WRITE = READ | WRITE_FILE | TRUNCATE | MAKE_FILE | MAKE_DIRECTORY | REMOVE_FILE;

    /** Files that another process makes. */
    static final long SHARE = READ_FILE | READ_DIRECTORY | WRITE_FILE | TRUNCATE | REMOVE_FILE;

    private static final int ASK_VERSION = 1;
    private static final int PATH_BENEATH = 1;
    private static final int O_PATH = 0x200000;

    private final long known;
    private final long ruleset;

    private Landlock(long version) throws Errno {
        // The first version has 13 rights, and the next two add one each. Later ones are for what seccomp does here.
        known = (1L << (12 + Math.min(version, 3))) - 1;
        try (Arena arena = Arena.ofConfined()) {
            ruleset = Libc.call(
                    Syscall.LANDLOCK_CREATE_RULESET,
                    arena.allocateFrom(JAVA_LONG, known).address(),
                    Long.BYTES);
        }
    }

    /** Rules that allow nothing yet; none if the kernel has no Landlock. */
    static Optional<Landlock> create() throws IOException {
        long version;
        try {
            version = Libc.call(Syscall.LANDLOCK_CREATE_RULESET, 0, 0, ASK_VERSION);
        } catch (Errno e) {
            if (e.unavailable()) {
                return Optional.empty();
            }
            throw e;
        }
        return Optional.of(new Landlock(version));
    }

    /** Allows this on a file, or on all beneath a directory, if it is there. */
    void allow(Path path, long rights) throws IOException {
        if (!Files.exists(path)) {
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            long file =
                    Libc.call(Syscall.OPEN, arena.allocateFrom(path.toString()).address(), O_PATH);
            long allowed = rights & known & (Files.isDirectory(path) ? ~0L : FOR_FILES);
            Libc.call(
                    Syscall.LANDLOCK_ADD_RULE,
                    ruleset,
                    PATH_BENEATH,
                    arena.allocateFrom(JAVA_LONG, allowed, file).address());
            // A rule holds for an inode, and /proc makes a new one for a name that nobody has open.
            if (!path.startsWith("/proc/self")) {
                Libc.call(Syscall.CLOSE, file);
            }
        } catch (Errno e) {
            throw new IOException("cannot let children use " + path, e);
        }
    }

    /** Binds this thread, and whatever it starts, for good. */
    void enforce() throws Errno {
        Libc.call(Syscall.LANDLOCK_RESTRICT_SELF, ruleset);
    }
}
