package dev.kiln.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** NVIDIA's run-time compiler, in this process. */
final class Nvrtc {
    private final SymbolLookup library;
    private final Map<String, MethodHandle> functions = new HashMap<>();

    Nvrtc(Path library) {
        this.library = SymbolLookup.libraryLookup(library, Arena.global());
    }

    String version() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment major = arena.allocate(JAVA_INT);
            MemorySegment minor = arena.allocate(JAVA_INT);
            call("nvrtcVersion", major, minor);
            return major.get(JAVA_INT, 0) + "." + minor.get(JAVA_INT, 0);
        }
    }

    /** The PTX of some CUDA C++. */
    String compile(String source, String... options) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment handle = arena.allocate(ADDRESS);
            MemorySegment none = MemorySegment.NULL;
            call("nvrtcCreateProgram", handle, arena.allocateFrom(source), none, 0, none, none);
            try {
                MemorySegment program = handle.get(ADDRESS, 0);
                MemorySegment words = arena.allocate(ADDRESS, options.length);
                for (int i = 0; i < options.length; i++) {
                    words.setAtIndex(ADDRESS, i, arena.allocateFrom(options[i]));
                }
                call("nvrtcCompileProgram", program, options.length, words);
                MemorySegment size = arena.allocate(JAVA_LONG);
                call("nvrtcGetPTXSize", program, size);
                MemorySegment ptx = arena.allocate(size.get(JAVA_LONG, 0));
                call("nvrtcGetPTX", program, ptx);
                return ptx.getString(0);
            } finally {
                call("nvrtcDestroyProgram", handle);
            }
        }
    }

    /** Every function here takes ints and pointers, and returns a status. */
    private void call(String name, Object... arguments) {
        MethodHandle function = functions.computeIfAbsent(name, _ -> {
            MemoryLayout[] types = Arrays.stream(arguments)
                    .map(argument -> argument instanceof Integer ? JAVA_INT : ADDRESS)
                    .toArray(MemoryLayout[]::new);
            return Linker.nativeLinker()
                    .downcallHandle(library.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, types));
        });
        int status;
        try {
            status = (int) function.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + name, e);
        }
        if (status != 0) {
            throw new IllegalStateException(name + " failed with nvrtcResult " + status);
        }
    }
}
