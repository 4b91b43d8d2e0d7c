package dev.kiln.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** One of NVIDIA's libraries, in this process. Its functions take integers and pointers, and return 0 if they succeed. */
final class Library {
    private final SymbolLookup symbols;
    private final Map<String, MethodHandle> functions = new HashMap<>();

    Library(SymbolLookup symbols) {
        this.symbols = symbols;
    }

    /** The first of these that the loader finds. */
    static Library find(String... names) throws Peer.Missing {
        for (String name : names) {
            try {
                return new Library(SymbolLookup.libraryLookup(name, Arena.global()));
            } catch (IllegalArgumentException _) {
                // The next may be there.
            }
        }
        throw new Peer.Missing(names[0] + " is not on the library path");
    }

    void call(String name, Object... arguments) {
        MethodHandle function = functions.computeIfAbsent(name, _ -> {
            MemoryLayout[] types = Arrays.stream(arguments)
                    .map(argument -> switch (argument) {
                        case Integer _ -> JAVA_INT;
                        case Long _ -> JAVA_LONG;
                        default -> ADDRESS;
                    })
                    .toArray(MemoryLayout[]::new);
            return Linker.nativeLinker()
                    .downcallHandle(symbols.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, types));
        });
        int status;
        try {
            status = (int) function.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + name, e);
        }
        if (status != 0) {
            throw new IllegalStateException(name + " failed with status " + status);
        }
    }
}
