package dev.kiln.runtime.cuda;

import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.sparse.Csr;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;

/** The way to cuSPARSE, which loads when a run first needs it. JCusparse's classes cannot load without the library. */
public final class Cusparse {
    private static final String LIBRARY = "libcusparse.so.12";
    private static final boolean INSTALLED = load();

    private Cusparse() {}

    private static boolean load() {
        try {
            SymbolLookup.libraryLookup(LIBRARY, Arena.global());
            return true;
        } catch (IllegalArgumentException _) {
            System.getLogger(Cusparse.class.getName())
                    .log(Level.WARNING, "{0} is not installed, so the host multiplies sparse by sparse", LIBRARY);
            return false;
        }
    }

    /** The product on this GPU; empty if the node has no cuSPARSE, or the matrices do not suit it. */
    public static Optional<Csr> multiply(Device gpu, Csr a, Csr b) {
        if (!INSTALLED || a.values().length == 0 || b.values().length == 0) {
            return Optional.empty();
        }
        try (var product = new CusparseProduct(gpu)) {
            return product.multiply(a, b);
        }
    }
}
