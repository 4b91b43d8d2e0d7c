package dev.kiln.mlir;

import dev.kiln.mlir.internal.CFunction;
import dev.kiln.mlir.internal.MlirC;
import dev.kiln.mlir.internal.Scratch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * An MLIR context, for one thread and one {@link Scope} at a time. It keeps every type and attribute that it has ever
 * made, so its owner should replace it now and then.
 */
public final class Context implements AutoCloseable {
    static {
        MlirC.mlirRegisterAllPasses.call();
    }

    final Map<String, Long> typesByText = new HashMap<>();
    final Map<String, Long> attributesByText = new HashMap<>();
    final Map<Long, String> textsByType = new HashMap<>();
    private final Scratch memory = new Scratch();
    private final Map<String, Scratch.Text> texts = new HashMap<>();
    private final Function<String, Scratch.Text> newText = memory::text;
    private final Map<Long, String> strings = new HashMap<>();
    private final Map<String, Pipeline> pipelines = new HashMap<>();

    private long pointer;

    /** A context that knows all dialects, and has loaded those named, so that their ops can be created. */
    public Context(List<String> dialects) {
        long registry = MlirC.mlirDialectRegistryCreate.call();
        MlirC.mlirRegisterAllDialects.call(registry);
        MlirC.kilnRegisterDialect.call(registry);
        pointer = MlirC.mlirContextCreateWithRegistry.call(registry, /* threads */ 0);
        MlirC.mlirDialectRegistryDestroy.call(registry);
        MlirC.mlirRegisterAllLLVMTranslations.call(pointer);
        MlirC.kilnContextShortenDiagnostics.call(pointer);
        Diagnostics.attach(pointer);
        dialects.forEach(this::load);
    }

    void load(String dialect) {
        if (MlirC.mlirContextGetOrLoadDialect.call(
                        raw(), text(dialect).address(), text(dialect).length())
                == 0) {
            throw new IllegalArgumentException("MLIR has no dialect " + dialect);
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

    /** The name of an op, an attribute or a dialect, in native memory that lasts as long as the context. */
    Scratch.Text text(String name) {
        return texts.computeIfAbsent(name, newText);
    }

    long identifier(String name) {
        return MlirC.mlirIdentifierGet.call(
                raw(), text(name).address(), text(name).length());
    }

    String name(long identifier) {
        return string(MlirC.mlirIdentifierStr, identifier);
    }

    /** The one string that an identifier or an attribute holds. It is kept, since a call that returns a struct is slow. */
    String string(CFunction reader, long holder) {
        String string = strings.get(holder);
        if (string == null) {
            string = reader.string(holder);
            strings.put(holder, string);
        }
        return string;
    }

    /** Pipelines are kept, since setting up a pass's patterns can cost more than running it. */
    Pipeline pipeline(String text) {
        return pipelines.computeIfAbsent(text, _ -> new Pipeline(this, text));
    }

    @Override
    public void close() {
        if (pointer != 0) {
            pipelines.values().forEach(Pipeline::close);
            MlirC.mlirContextDestroy.call(pointer);
            memory.close();
            pointer = 0;
        }
    }
}
