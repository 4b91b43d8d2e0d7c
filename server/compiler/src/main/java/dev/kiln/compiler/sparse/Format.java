package dev.kiln.compiler.sparse;

import dev.kiln.internal.v1.SparseFormat;
import dev.kiln.mlir.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The ops that create a sparse matrix, with the names of their memrefs. */
enum Format {
    COO("rowIdxs", "colIdxs", "values"),
    COO_AOS("idxs", "values"),
    CSR("rowPos", "colIdxs", "values"),
    CSC("colPos", "rowIdxs", "values"),
    BSR("bRowPos", "bColIdxs", "values");

    private final String op = "gpu.create_" + name().toLowerCase(Locale.ROOT);

    @SuppressWarnings("ImmutableEnumChecker") // From List.of.
    private final List<String> memrefs;

    Format(String... memrefs) {
        this.memrefs = List.of(memrefs);
    }

    static Optional<Format> of(Operation op) {
        return Arrays.stream(values()).filter(format -> op.is(format.op)).findFirst();
    }

    List<String> memrefs() {
        return memrefs;
    }

    boolean isCompressed() {
        return this != COO && this != COO_AOS;
    }

    SparseFormat forRuntime() {
        return SparseFormat.valueOf("SPARSE_FORMAT_" + name());
    }
}
