package dev.kiln.runtime.device;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Resources;
import dev.kiln.mlir.llvm.Jit;
import dev.kiln.mlir.llvm.LlvmModule;
import dev.kiln.mlir.llvm.TargetMachine;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The runtime's native part, compiled at start from LLVM IR, and the linker of generated code that calls it. */
public final class SupportCode implements AutoCloseable {
    private static final List<String> SOURCES = List.of("host.ll", "fibers.ll", "bfloat.ll", "stream.ll");

    /** An object file, and the functions that it offers. */
    private record Part(ByteString object, List<String> names) {}

    private final List<Part> parts;
    private final Jit jit = new Jit(Map.of());
    private final Map<String, Long> exports = new HashMap<>();

    public SupportCode() {
        this(compile());
    }

    private SupportCode(List<Part> parts) {
        this.parts = parts;
        for (Part part : parts) {
            jit.add(part.object.toByteArray());
            part.names.forEach(name -> exports.put(name, jit.lookup(name)));
        }
    }

    private static List<Part> compile() {
        try (TargetMachine machine = TargetMachine.host()) {
            return SOURCES.stream()
                    .map(name -> compile(Resources.text(SupportCode.class, name), machine))
                    .toList();
        }
    }

    private static Part compile(String source, TargetMachine machine) {
        try (LlvmModule module = LlvmModule.parse(source, machine)) {
            List<String> names = module.functions().stream()
                    .filter(function -> !function.isDeclaration())
                    .map(function -> function.name())
                    .filter(name -> name.startsWith("kiln_") || name.startsWith("_"))
                    .toList();
            module.runPasses("default<O2>");
            return new Part(ByteString.copyFrom(module.emit()), names);
        }
    }

    /** The same code with globals of its own, for another thread. */
    public SupportCode copy() {
        return new SupportCode(parts);
    }

    public long address(String function) {
        return Objects.requireNonNull(exports.get(function), function);
    }

    /** Loads an object file that may call the support code, and the functions in {@code more}. */
    public Jit link(byte[] object, Map<String, Long> more) {
        var symbols = new HashMap<>(exports);
        symbols.putAll(more);
        var linked = new Jit(symbols);
        linked.add(object);
        return linked;
    }

    @Override
    public void close() {
        jit.close();
    }
}
