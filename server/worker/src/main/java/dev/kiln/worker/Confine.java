package dev.kiln.worker;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A confined child's first program. Landlock and capabilities belong to a thread, and a JVM has a dozen before any of
 * our code runs. So this one confines its main thread and then becomes, by execve, the JVM that does the work, all of
 * whose threads inherit that.
 *
 * <p>Arguments: pairs of {@code read}, {@code write}, {@code share}, {@code socket} or {@code shell} and a path; then {@code --} and the
 * command. A shell cannot add its own seccomp filter, as the other children do, so it gets one here. With no command, it only rehearses for a class archive.
 */
final class Confine {
    /** In the command's environment if Landlock binds it. */
    static final String LANDLOCKED = "KILN_LANDLOCKED";

    private static final int CAPABILITY_VERSION_3 = 0x20080522;

    /** CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH, which root needs to run a Kiln that lies in a user's home. */
    private static final int KEPT_CAPABILITIES = 0b110;

    private Confine() {}

    static void main(String[] words) throws IOException {
        List<String> arguments = List.of(words);
        int end = arguments.indexOf("--");
        List<String> environment = new ArrayList<>();
        for (var variable : System.getenv().entrySet()) {
            environment.add(String.join("=", variable.getKey(), variable.getValue()));
        }
        Libc.forgoNewPrivileges();
        dropCapabilities();
        Optional<Landlock> landlock = Landlock.create();
        if (landlock.isPresent()) {
            for (int i = 0; i < end; i += 2) {
                allow(landlock.get(), words[i], Path.of(words[i + 1]));
            }
            allowLibrariesInUse(landlock.get());
        }
        if (end < 0) {
            return;
        }
        if (landlock.isPresent()) {
            landlock.get().enforce();
            environment.add(LANDLOCKED + "=1");
        }
        if (arguments.subList(0, end).contains("shell")) {
            // The other children report a kernel that cannot.
            var _ = Seccomp.enforceOnShell();
        }
        try (Arena arena = Arena.ofConfined()) {
            Libc.call(
                    Syscall.EXECVE,
                    arena.allocateFrom(words[end + 1]).address(),
                    strings(arguments.subList(end + 1, words.length), arena),
                    strings(environment, arena));
        }
    }

    private static void allow(Landlock landlock, String use, Path path) throws IOException {
        switch (use) {
            case "read", "shell" -> landlock.allow(path, Landlock.READ);
            case "write" -> landlock.allow(path, Landlock.WRITE);
            case "share" -> landlock.allow(path, Landlock.SHARE);
            case "socket" -> {
                // The child removes it with its directory, and then seccomp forbids removing any other directory.
                Path directory = Objects.requireNonNull(path.getParent());
                landlock.allow(directory, Landlock.REMOVE_FILE);
                landlock.allow(Objects.requireNonNull(directory.getParent()), Landlock.REMOVE_DIRECTORY);
            }
            default -> throw new IllegalArgumentException(use);
        }
    }

    /** A JDK may bring system libraries of its own, outside its home, as conda's does. */
    private static void allowLibrariesInUse(Landlock landlock) throws IOException {
        for (String mapping : Files.readAllLines(Path.of("/proc/self/maps"))) {
            if (mapping.contains(" r-xp ") && mapping.contains(".so")) {
                Path library = Path.of(mapping.substring(mapping.indexOf('/')));
                landlock.allow(Objects.requireNonNull(library.getParent()), Landlock.READ);
            }
        }
    }

    private static void dropCapabilities() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            long header = arena.allocateFrom(JAVA_INT, CAPABILITY_VERSION_3, 0).address();
            // Effective, permitted and inheritable: the low halves, and then the high.
            MemorySegment sets = arena.allocate(JAVA_INT, 6);
            Libc.call(Syscall.CAPGET, header, sets.address());
            int kept = sets.get(JAVA_INT, 0) & KEPT_CAPABILITIES;
            Libc.call(
                    Syscall.CAPSET,
                    header,
                    arena.allocateFrom(JAVA_INT, kept, kept, 0, 0, 0, 0).address());
        }
    }

    /** A C array that ends in null. */
    private static long strings(List<String> texts, Arena arena) {
        MemorySegment array = arena.allocate(JAVA_LONG, texts.size() + 1L);
        for (int i = 0; i < texts.size(); i++) {
            array.setAtIndex(JAVA_LONG, i, arena.allocateFrom(texts.get(i)).address());
        }
        return array.address();
    }
}
