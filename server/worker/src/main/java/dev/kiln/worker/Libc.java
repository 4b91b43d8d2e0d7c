package dev.kiln.worker;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/** The few Linux calls that a child needs and Java lacks. All go through one handle, since each takes long to make. */
final class Libc {
    private static final int RLIMIT_CORE = 4;
    private static final int SIGINT = 2;
    private static final long SIG_IGN = 1;
    private static final int MFD_CLOEXEC = 1;
    private static final int PR_SET_NO_NEW_PRIVS = 38;

    private static final MethodHandle SYSCALL = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("syscall"),
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.firstVariadicArg(1),
                    Linker.Option.captureCallState("errno"));

    /** A system call's error. */
    static final class Errno extends IOException {
        static final int EPERM = 1;
        static final int ENOENT = 2;
        static final int EACCES = 13;
        static final int EINVAL = 22;
        static final int ENOSYS = 38;
        static final int EOPNOTSUPP = 95;

        private static final long serialVersionUID = 1;

        final int number;

        Errno(Syscall call, int number) {
            super(call + " failed with errno " + number);
            this.number = number;
        }

        /** Whether the kernel lacks the call, has it turned off, or runs us in a sandbox that forbids it. */
        boolean unavailable() {
            return number == ENOSYS || number == EOPNOTSUPP || number == EPERM || number == EACCES;
        }
    }

    private Libc() {}

    /** A program that aborts LLVM or faults is an everyday event, and must not fill the disk. */
    static void disableCoreDumps() throws Errno {
        try (Arena arena = Arena.ofConfined()) {
            call(Syscall.SETRLIMIT, RLIMIT_CORE, arena.allocate(JAVA_LONG, 2).address());
        }
    }

    /** A terminal sends Ctrl-C to the children too, but it is for the front to act on. */
    static void ignoreInterrupts() throws Errno {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment action = arena.allocateFrom(JAVA_LONG, SIG_IGN, 0, 0, 0);
            call(Syscall.RT_SIGACTION, SIGINT, action.address(), 0, Long.BYTES);
        }
    }

    /** Landlock and seccomp need no privilege of a thread that can never gain one. */
    static void forgoNewPrivileges() throws Errno {
        call(Syscall.PRCTL, PR_SET_NO_NEW_PRIVS, 1);
    }

    /**
     * Opens a file in memory that has no name, so that no way of ending can leave it behind. Unlike
     * one in /dev/shm, it does not count against that mount's size, which is small in containers.
     */
    static int createMemoryFile(String label) throws Errno {
        try (Arena arena = Arena.ofConfined()) {
            return (int) call(Syscall.MEMFD_CREATE, arena.allocateFrom(label).address(), MFD_CLOEXEC);
        }
    }

    /** Takes up to five arguments. */
    static long call(Syscall call, long... arguments) throws Errno {
        long[] words = Arrays.copyOf(arguments, 5);
        MemoryLayout layout = Linker.Option.captureStateLayout();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(layout);
            long result;
            try {
                result = (long) SYSCALL.invokeExact(
                        state, (long) call.number, words[0], words[1], words[2], words[3], words[4]);
            } catch (Throwable e) {
                throw new IllegalStateException("cannot call " + call, e);
            }
            if (result == -1) {
                throw new Errno(
                        call, state.get(JAVA_INT, layout.byteOffset(MemoryLayout.PathElement.groupElement("errno"))));
            }
            return result;
        }
    }
}
