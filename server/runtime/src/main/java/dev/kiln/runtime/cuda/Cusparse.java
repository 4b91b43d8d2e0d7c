package dev.kiln.runtime.cuda;

import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.sparse.Csr;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;

/** The way to cuSPARSE, which loads when a run first needs it. JCusparse's classes cannot load without the library. */
public final class Cusparse {
    /** cuSPARSE would not make a handle. */
    static final class NotStarted extends Exception {
        private static final long serialVersionUID = 1;

        NotStarted(String status) {
            super(status);
        }
    }

    private static final String LIBRARY = "libcusparse.so.12";
    private static final boolean INSTALLED = load();
    private static boolean warned;

    private Cusparse() {}

    private static boolean load() {
        try {
            SymbolLookup.libraryLookup(LIBRARY, Arena.global());
            return true;
        } catch (IllegalArgumentException _) {
            warn("is not installed");
            return false;
        }
    }

    /** The product on this GPU; empty if the node has no cuSPARSE that works, or the matrices do not suit it. */
    public static Optional<Csr> multiply(Device gpu, Csr a, Csr b) {
        if (!INSTALLED || a.values().length == 0 || b.values().length == 0) {
            return Optional.empty();
        }
        try (var product = new CusparseProduct(gpu)) {
            return product.multiply(a, b);
        } catch (NotStarted | LinkageError e) {
            warn("does not start (" + e.getMessage() + "), perhaps because it is of a newer CUDA than the driver");
            return Optional.empty();
        }
    }

    private static void warn(String predicate) {
        if (!warned) {
            warned = true;
            System.getLogger(Cusparse.class.getName())
                    .log(Level.WARNING, LIBRARY + " " + predicate + ", so the host multiplies sparse by sparse");
        }
    }
}
