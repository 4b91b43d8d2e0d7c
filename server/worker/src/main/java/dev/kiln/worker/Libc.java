package dev.kiln.worker;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;

/** The few Linux calls that a child needs and Java lacks. */
final class Libc {
    private static final int RLIMIT_CORE = 4;
    private static final int SIGINT = 2;
    private static final long SIG_IGN = 1;
    private static final int MFD_CLOEXEC = 1;

    private Libc() {}

    /** A program that aborts LLVM or faults is an everyday event, and must not fill the disk. */
    static void disableCoreDumps() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            call(
                    "setrlimit",
                    FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS),
                    RLIMIT_CORE,
                    arena.allocate(JAVA_LONG, 2));
        }
    }

    /** A terminal sends Ctrl-C to the children too, but it is for the front to act on. */
    static void ignoreInterrupts() throws IOException {
        call("signal", FunctionDescriptor.of(JAVA_LONG, JAVA_INT, JAVA_LONG), SIGINT, SIG_IGN);
    }

    /**
     * Opens a file in memory that has no name, so that no way of ending can leave it behind. Unlike
     * one in /dev/shm, it does not count against that mount's size, which is small in containers.
     */
    static int createMemoryFile(String label) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT);
            return (int) call("memfd_create", type, arena.allocateFrom(label), MFD_CLOEXEC);
        }
    }

    private static long call(String name, FunctionDescriptor type, Object... arguments) throws IOException {
        Linker linker = Linker.nativeLinker();
        long result;
        try {
            result = ((Number) linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type)
                            .invokeWithArguments(arguments))
                    .longValue();
        } catch (Throwable e) {
            throw new IOException("cannot call " + name, e);
        }
        if (result == -1) {
            throw new IOException(name + " failed");
        }
        return result;
    }
}
