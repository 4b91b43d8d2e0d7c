package dev.kiln.runtime.device;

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
    private static final List<String> SOURCES = List.of("host.ll", "fibers.ll", "bfloat.ll");

    private final Jit jit = new Jit(Map.of());
    private final Map<String, Long> exports = new HashMap<>();

    public SupportCode() {
        try (TargetMachine machine = TargetMachine.host()) {
            SOURCES.forEach(name -> add(Resources.text(SupportCode.class, name), machine));
        }
    }

    private void add(String source, TargetMachine machine) {
        try (LlvmModule module = LlvmModule.parse(source, machine)) {
            List<String> names = module.functions().stream()
                    .filter(function -> !function.isDeclaration())
                    .map(function -> function.name())
                    .filter(name -> name.startsWith("kiln_") || name.startsWith("_"))
                    .toList();
            module.runPasses("default<O2>");
            jit.add(module.emit());
            names.forEach(name -> exports.put(name, jit.lookup(name)));
        }
    }

    public long address(String function) {
        return Objects.requireNonNull(exports.get(function), function);
    }

    /** Loads an object file that may call the support code. */
    public Jit link(byte[] object) {
        var linked = new Jit(exports);
        linked.add(object);
        return linked;
    }

    @Override
    public void close() {
        jit.close();
    }
}
