package dev.kiln.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;

/** NVIDIA's run-time compiler, in this process. */
final class Nvrtc {
    private final Library library;

    Nvrtc(Path library) {
        this.library = new Library(SymbolLookup.libraryLookup(library, Arena.global()));
    }

    String version() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment major = arena.allocate(JAVA_INT);
            MemorySegment minor = arena.allocate(JAVA_INT);
            library.call("nvrtcVersion", major, minor);
            return major.get(JAVA_INT, 0) + "." + minor.get(JAVA_INT, 0);
        }
    }

    /** The PTX of some CUDA C++. */
    String compile(String source, String... options) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment handle = arena.allocate(ADDRESS);
            MemorySegment none = MemorySegment.NULL;
            library.call("nvrtcCreateProgram", handle, arena.allocateFrom(source), none, 0, none, none);
            try {
                MemorySegment program = handle.get(ADDRESS, 0);
                MemorySegment words = arena.allocate(ADDRESS, options.length);
                for (int i = 0; i < options.length; i++) {
                    words.setAtIndex(ADDRESS, i, arena.allocateFrom(options[i]));
                }
                library.call("nvrtcCompileProgram", program, options.length, words);
                MemorySegment size = arena.allocate(JAVA_LONG);
                library.call("nvrtcGetPTXSize", program, size);
                MemorySegment ptx = arena.allocate(size.get(JAVA_LONG, 0));
                library.call("nvrtcGetPTX", program, ptx);
                return ptx.getString(0);
            } finally {
                library.call("nvrtcDestroyProgram", handle);
            }
        }
    }
}
