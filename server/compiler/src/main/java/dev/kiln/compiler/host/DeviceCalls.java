package dev.kiln.compiler.host;

import dev.kiln.compiler.ir.Assertions;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Launch;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.rewrite.AsyncOps;
import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import dev.kiln.v1.KernelParameter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Turns the host's gpu ops, and its assertions, into runtime calls. */
final class DeviceCalls {
    private DeviceCalls() {}

    static void run(Unit unit, KernelTable kernels) {
        for (Operation op : unit.hostOps()) {
            switch (op.name()) {
                case "gpu.launch_func" -> launch(unit, op, kernels);
                case "gpu.memcpy" -> copy(unit, op);
                // The runtime waits for the device when the host needs its data, and moves any buffer there.
                case "gpu.wait", "gpu.host_register", "gpu.host_unregister" -> AsyncOps.replace(op, List.of());
                case "cf.assert" -> check(unit, op);
                default -> {
                    if (op.name().startsWith("gpu.")) {
                        SparseCalls.lower(unit, op, kernels);
                    }
                }
            }
        }
    }

    private static void launch(Unit unit, Operation op, KernelTable kernels) {
        Emitter at = Emitter.before(op);
        Launch launch = Launch.of(op);
        var values = new ArrayList<>(List.of(at.index(kernels.number(launch.kernel()))));
        values.addAll(launch.sizes());
        values.add(
                launch.sharedMemory().isEmpty()
                        ? at.index(0)
                        : launch.sharedMemory().getFirst());
        var lengths = new ArrayList<>(Collections.nCopies(values.size(), 1));
        List<KernelParameter> parameters = kernels.kernel(launch.kernel()).getParametersList();
        for (int i = 0; i < launch.arguments().size(); i++) {
            int position = i;
            List<KernelParameter> parts = parameters.stream()
                    .filter(part -> part.getArgument() == position)
                    .toList();
            Value argument = launch.arguments().get(i);
            if (Pointers.isPointer(argument.type()) && parts.getFirst().getRole() == KernelParameter.Role.ROLE_VALUE) {
                throw unit.unsupported(op, "cannot pass the byval parameter " + i);
            }
            values.add(argument);
            lengths.add(parts.stream()
                    .mapToInt(part -> ParameterWords.of(part.getSizeBytes()))
                    .sum());
        }
        RuntimeCalls.emit(at, RuntimeCall.RUNTIME_CALL_LAUNCH, unit.addSite(op, ""), values, lengths);
        AsyncOps.replace(op, List.of());
    }

    private static void copy(Unit unit, Operation op) {
        Emitter at = Emitter.before(op);
        var words = new ArrayList<Value>();
        for (Value memref : AsyncOps.operands(op)) {
            words.add(Pointers.base(at, memref));
            words.add(Pointers.bytes(at, memref));
        }
        RuntimeCalls.emit(at, RuntimeCall.RUNTIME_CALL_COPY, unit.addSite(op, ""), words);
        AsyncOps.replace(op, List.of());
    }

    private static void check(Unit unit, Operation op) {
        Assertions.onFailure(
                unit,
                op,
                (failing, site) -> RuntimeCalls.emit(failing, RuntimeCall.RUNTIME_CALL_FAIL, site, List.of()));
        op.erase();
    }
}
