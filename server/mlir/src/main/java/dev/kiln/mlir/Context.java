package dev.kiln.mlir;

import dev.kiln.mlir.internal.MlirC;
import dev.kiln.mlir.internal.Printer;
import dev.kiln.mlir.internal.Scratch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * An MLIR context, for one thread and one {@link Scope} at a time. It keeps every type and attribute that it has ever
 * made, so its owner should replace it now and then.
 */
public final class Context implements AutoCloseable {
    static {
        MlirC.mlirRegisterAllPasses.call();
    }

    final Map<String, Long> typesByText = new HashMap<>();
    final Map<Long, String> textsByType = new HashMap<>();
    private final Map<String, Long> identifiers = new HashMap<>();
    private final Map<Long, String> names = new HashMap<>();
    private final Map<String, Long> passManagers = new HashMap<>();
    private long pointer;

    /** A context that knows all dialects, and has loaded those named, so that their ops can be created. */
    public Context(List<String> dialects) {
        long registry = MlirC.mlirDialectRegistryCreate.call();
        MlirC.mlirRegisterAllDialects.call(registry);
        pointer = MlirC.mlirContextCreateWithRegistry.call(registry, /* threads */ 0);
        MlirC.mlirDialectRegistryDestroy.call(registry);
        MlirC.mlirRegisterAllLLVMTranslations.call(pointer);
        MlirC.kilnContextShortenDiagnostics.call(pointer);
        Diagnostics.attach(pointer);
        try (var scratch = new Scratch()) {
            for (String dialect : dialects) {
                Scratch.Text name = scratch.text(dialect);
                if (MlirC.mlirContextGetOrLoadDialect.call(pointer, name.address(), name.length()) == 0) {
                    throw new IllegalArgumentException("MLIR has no dialect " + dialect);
                }
            }
        }
    }

    /** Starts a piece of work. */
    public Scope open() {
        return new Scope(this);
    }

    long raw() {
        if (pointer == 0) {
            throw new IllegalStateException("the MLIR context is closed");
        }
        return pointer;
    }

    long identifier(String name) {
        return identifiers.computeIfAbsent(name, _ -> {
            try (var scratch = new Scratch()) {
                Scratch.Text text = scratch.text(name);
                return MlirC.mlirIdentifierGet.call(raw(), text.address(), text.length());
            }
        });
    }

    String name(long identifier) {
        return names.computeIfAbsent(identifier, MlirC.mlirIdentifierStr::string);
    }

    /** Pass managers are kept, since setting up a pass's patterns can cost more than running it. */
    long passManager(String pipeline) {
        return passManagers.computeIfAbsent(pipeline, _ -> {
            long manager = MlirC.mlirPassManagerCreate.call(raw());
            MlirC.mlirPassManagerEnableVerifier.call(manager, 0);
            try (var scratch = new Scratch()) {
                Scratch.Text text = scratch.text(pipeline);
                long passes = MlirC.mlirPassManagerGetAsOpPassManager.call(manager);
                String complaint = Printer.collect(callback ->
                        MlirC.mlirParsePassPipeline.call(passes, text.address(), text.length(), callback, 0));
                if (!complaint.isEmpty()) {
                    MlirC.mlirPassManagerDestroy.call(manager);
                    throw new IllegalArgumentException(complaint);
                }
            }
            return manager;
        });
    }

    @Override
    public void close() {
        if (pointer != 0) {
            passManagers.values().forEach(MlirC.mlirPassManagerDestroy::call);
            MlirC.mlirContextDestroy.call(pointer);
            pointer = 0;
        }
    }
}
