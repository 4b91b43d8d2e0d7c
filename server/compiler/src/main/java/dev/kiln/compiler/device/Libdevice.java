package dev.kiln.compiler.device;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.mlir.llvm.Global;
import dev.kiln.mlir.llvm.LlvmModule;
import dev.kiln.mlir.llvm.TargetMachine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * NVIDIA's math library. Merely opening it takes as long as a small compile, so each function that is wanted is cut out
 * once, with all that it calls, and kept in optimized form.
 */
final class Libdevice {
    static final String PREFIX = "__nv_";

    /** Its functions choose their instructions by the chip. */
    private record Key(String function, String chip) {}

    private final byte[] bitcode;
    private final Map<Key, byte[]> functions = new HashMap<>();

    Libdevice(Path file) {
        try {
            bitcode = Files.readAllBytes(file);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read libdevice at " + file, e);
        }
    }

    /** Defines all of its functions that {@code module} calls, and says whether there were any. */
    boolean linkInto(LlvmModule module, String chip) {
        List<String> missing = module.functions().stream()
                .filter(function -> function.isDeclaration() && function.isUsed())
                .map(Global::name)
                .filter(name -> name.startsWith(PREFIX))
                .toList();
        for (String name : missing) {
            module.linkNeeded(functions.computeIfAbsent(new Key(name, chip), _ -> cutOut(name, module.machine())));
        }
        return !missing.isEmpty();
    }

    private byte[] cutOut(String name, TargetMachine machine) {
        try (LlvmModule part = LlvmModule.parse("", machine)) {
            part.declare(name);
            part.linkNeeded(bitcode);
            for (Global function : part.functions()) {
                if (!function.name().equals(name)) {
                    function.internalize();
                } else if (function.isDeclaration()) {
                    throw new Failure(Reason.UNSUPPORTED_PROGRAM, "libdevice has no function " + name);
                } else {
                    function.export();
                }
            }
            part.variables().forEach(Global::internalize);
            part.runPasses("default<O3>");
            return part.toBitcode();
        }
    }
}
