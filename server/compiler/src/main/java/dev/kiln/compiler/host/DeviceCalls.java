package dev.kiln.compiler.host;

import dev.kiln.compiler.ir.Assertions;
import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Launch;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Cf;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.rewrite.AsyncOps;
import dev.kiln.compiler.sparse.SparseCalls;
import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import dev.kiln.v1.KernelParameter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** Turns the host's gpu ops, and its assertions, into runtime calls. */
final class DeviceCalls {
    private DeviceCalls() {}

    static void run(Unit unit, KernelTable kernels) {
        for (Operation op : unit.hostOps()) {
            switch (op.name()) {
                case Gpu.LAUNCH_FUNC -> onStream(op, stream -> launch(unit, op, stream, kernels));
                case Gpu.MEMCPY -> onStream(op, stream -> copy(unit, op, stream));
                case TensorMapCalls.CREATE -> TensorMapCalls.lower(unit, op);
                // The runtime moves any buffer to the device.
                case Gpu.HOST_REGISTER, Gpu.HOST_UNREGISTER -> op.erase();
                case Gpu.WAIT -> {}
                case Cf.ASSERT -> check(unit, op);
                case Kiln.FAIL -> fail(unit, Kiln.Fail.of(op));
                default -> {
                    if (op.name().startsWith("gpu.")) {
                        SparseCalls.lower(unit, op, kernels::number);
                    }
                }
            }
        }
        // Last, since the others leave waits behind.
        unit.hostOps(Gpu.WAIT).forEach(op -> await(unit, op));
    }

    /** The host need not wait: the runtime does so when the host needs the device's data. */
    private static void await(Unit unit, Operation op) {
        Emitter at = Emitter.before(op);
        if (AsyncOps.isAsync(op)) {
            var words = new ArrayList<>(List.of(at.index(op.operands().size())));
            op.operands().forEach(token -> words.add(at.retype(token, at.type("i64"))));
            Value stream = RuntimeCalls.emit(at, RuntimeCall.RUNTIME_CALL_FORK, unit.addSite(op, ""), words);
            op.replaceWith(List.of(at.retype(stream, op.result().type())));
        } else {
            RuntimeCalls.emit(at, RuntimeCall.RUNTIME_CALL_FENCE, unit.addSite(op, ""), List.of());
            op.erase();
        }
    }

    /** Emits {@code op}'s work by {@code call}, which takes the number of the stream. */
    private static void onStream(Operation op, Consumer<Value> call) {
        Emitter at = Emitter.before(op);
        if (AsyncOps.isAsync(op)) {
            Value token = AsyncOps.join(op);
            call.accept(at.retype(token, at.type("i64")));
            op.replaceWith(List.of(token));
        } else {
            call.accept(at.index(0));
            AsyncOps.replace(op, List.of());
        }
    }

    private static void launch(Unit unit, Operation op, Value stream, KernelTable kernels) {
        Emitter at = Emitter.before(op);
        Launch launch = Launch.of(op);
        var values = new ArrayList<>(List.of(stream, at.index(kernels.number(launch.kernel()))));
        values.addAll(launch.sizes());
        values.add(
                launch.sharedMemory().isEmpty()
                        ? at.index(0)
                        : launch.sharedMemory().getFirst());
        values.add(at.index(launch.cluster().size()));
        values.addAll(launch.cluster());
        var lengths = new ArrayList<>(Collections.nCopies(values.size(), 1));
        List<KernelParameter> parameters = kernels.kernel(launch.kernel()).getParametersList();
        List<Long> optional =
                op.findAttribute(Launch.OPTIONAL).map(Attribute::asLongs).orElse(List.of());
        for (KernelParameter parameter : parameters) {
            int i = parameter.getArgument();
            if (i == launch.givenArguments(unit).size()) {
                // The runtime adds the log.
                break;
            }
            Value argument = launch.arguments().get(i);
            KernelParameter.Role role = parameter.getRole();
            if (Pointers.isPointer(argument.type()) && role != KernelParameter.Role.ROLE_POINTER) {
                throw unit.unsupported(op, "cannot pass the byval parameter " + i);
            }
            if (Buffers.isTensorMap(argument.type()) && role != KernelParameter.Role.ROLE_TENSOR_MAP) {
                throw unit.unsupported(
                        op,
                        "passes a tensor map as parameter " + i
                                + ", which an llvm.func must take as 128 bytes by value, aligned to 64");
            }
            values.add(
                    argument.type().isMemRef()
                            ? field(at, argument, parameter, optional.contains((long) i))
                            : argument);
            lengths.add(ParameterWords.of(parameter.getSizeBytes()));
        }
        RuntimeCalls.emit(at, RuntimeCall.RUNTIME_CALL_LAUNCH, unit.addSite(op, ""), values, lengths);
    }

    /** The word of a memref's descriptor that a parameter carries. */
    private static Value field(Emitter at, Value memref, KernelParameter parameter, boolean optional) {
        long[] position = switch (parameter.getRole()) {
            case ROLE_OFFSET -> new long[] {2};
            case ROLE_SIZE -> new long[] {3, parameter.getDimension()};
            case ROLE_STRIDE -> new long[] {4, parameter.getDimension()};
            default -> new long[0];
        };
        if (position.length == 0) {
            Value address = Pointers.base(at, memref);
            return optional ? at.binary(Arith.ORI, address, at.index(ParameterWords.OPTIONAL)) : address;
        }
        return at.create(at.state(Llvm.EXTRACTVALUE)
                        .attribute("position", Attribute.denseI64(at.scope(), position))
                        .operands(at.retype(memref, Pointers.llvmType(memref.type())))
                        .results(at.type("i64")))
                .result();
    }

    private static void copy(Unit unit, Operation op, Value stream) {
        Emitter at = Emitter.before(op);
        var words = new ArrayList<>(List.of(stream));
        for (Value memref : AsyncOps.operands(op)) {
            words.add(Pointers.base(at, memref));
            words.add(Pointers.bytes(at, memref));
        }
        RuntimeCalls.emit(at, RuntimeCall.RUNTIME_CALL_COPY, unit.addSite(op, ""), words);
    }

    private static void check(Unit unit, Operation op) {
        Assertions.onFailure(
                unit,
                op,
                (failing, site) -> RuntimeCalls.emit(failing, RuntimeCall.RUNTIME_CALL_FAIL, site, List.of()));
        op.erase();
    }

    private static void fail(Unit unit, Kiln.Fail fail) {
        Operation op = fail.operation();
        Emitter at = Emitter.before(op);
        RuntimeCalls.emit(
                at,
                RuntimeCall.RUNTIME_CALL_FAIL_ROW,
                unit.addSite(op, fail.message()),
                List.of(fail.row().orElseGet(() -> at.index(-1))));
        op.erase();
    }
}
