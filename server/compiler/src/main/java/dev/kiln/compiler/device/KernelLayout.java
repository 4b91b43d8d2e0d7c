package dev.kiln.compiler.device;

import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.MapParameters;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.internal.LaunchLimits;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Scope;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import dev.kiln.mlir.llvm.Global;
import dev.kiln.v1.Dim3;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelParameter;
import dev.kiln.v1.KernelParameter.Role;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Works out all that a launch needs to know of a kernel: first from its MLIR, then from its LLVM IR. */
final class KernelLayout {

    private static final int MAX_STATIC_SHARED_BYTES = 48 * 1024;
    static final int TENSOR_MAP_BYTES = 128;
    private static final int TENSOR_MAP_ALIGNMENT = 64;
    private static final String APART = "; it must not overlap memory that the kernel writes";
    private static final List<String> AXES = List.of("#gpu<dim x>", "#gpu<dim y>", "#gpu<dim z>");

    private final Unit unit;
    private final String symbol;
    private final Kernel.Builder kernel = Kernel.newBuilder();
    private final List<Type> types;

    /** Whether Kiln chooses the parameters. Those of the user's kernels and the sparse ones are fixed. */
    private final boolean trims;

    private final Set<Integer> readOnly = new HashSet<>();

    /** Reads a kernel that has not been lowered yet. */
    KernelLayout(Unit unit, Operation function, Optional<ReadOnlyArguments> launches) {
        this.unit = unit;
        this.symbol = function.symbol();
        Optional<Unit.Description> description = unit.generated().description(function);
        description.ifPresent(generated -> kernel.setDescription(generated.kernel()));
        // A run may have added the log's address after these.
        List<String> meanings = description.map(Unit.Description::arguments).orElse(List.of());
        List<Value> arguments = function.body().arguments();
        int count = function.is(Gpu.FUNC) ? Symbols.signature(function).inputs().size() : arguments.size();
        for (int i = 0; i < count; i++) {
            KernelParameter argument = KernelParameter.newBuilder()
                    .setArgument(i)
                    .setArgumentType(arguments.get(i).type().toString())
                    .setDescription(i < meanings.size() ? meanings.get(i) : "")
                    .build();
            addParameters(function, arguments.get(i), argument);
        }
        types = Emitter.types(arguments);
        trims = launches.filter(known -> known.isLaunched(symbol)).isPresent();
        if (trims && unit.tuning().fastPaths()) {
            findReadOnly(launches.orElseThrow());
        }
        required(function, "known_block_size").ifPresent(kernel::setRequiredBlockSize);
        required(function, "known_grid_size").ifPresent(kernel::setRequiredGridSize);
        required(function, "known_cluster_size")
                .or(() -> required(function, "nvvm.cluster_dim"))
                .ifPresent(kernel::setRequiredClusterSize);
        List<Operation> ops = Symbols.reachableOps(function);
        kernel.setMaxBlockSize(bounds(
                ops,
                Set.of(Gpu.THREAD_ID, Gpu.BLOCK_DIM),
                description.isPresent() && kernel.hasRequiredBlockSize()
                        ? kernel.getRequiredBlockSize()
                        : LaunchLimits.MAX_BLOCK));
        // A generated kernel counts its blocks along x alone, so those of a second row would do the same work again.
        Dim3 grids = description
                .map(generated -> dim3(List.of((long) generated.maxBlocks())))
                .orElse(LaunchLimits.MAX_GRID);
        kernel.setMaxGridSize(bounds(ops, Set.of(Gpu.BLOCK_ID, Gpu.GRID_DIM), grids));
    }

    String symbol() {
        return symbol;
    }

    private void findReadOnly(ReadOnlyArguments launches) {
        List<Integer> written = kernel.getParametersList().stream()
                .filter(KernelParameter::getWritten)
                .map(KernelParameter::getArgument)
                .toList();
        for (KernelParameter parameter : kernel.getParametersList()) {
            int argument = parameter.getArgument();
            if (parameter.getRole() == Role.ROLE_POINTER
                    && !parameter.getWritten()
                    && types.get(argument).isMemRef()
                    && launches.isApart(symbol, argument, written)) {
                readOnly.add(argument);
            }
        }
    }

    /** Takes the unused parameters from a generated kernel that has just been lowered, and tells LLVM of the others. */
    void trim(Operation lowered) {
        if (!trims) {
            return;
        }
        List<KernelParameter> used = UsedParameters.keep(lowered, kernel.getParametersList(), types);
        kernel.clearParameters();
        Scope scope = lowered.scope();
        int maps = MapParameters.count(lowered);
        var attributes = new ArrayList<Attribute>();
        for (KernelParameter parameter : used) {
            boolean apart = parameter.getRole() == Role.ROLE_POINTER && readOnly.contains(parameter.getArgument());
            kernel.addParameters(
                    apart
                            ? parameter.toBuilder().setDescription(parameter.getDescription() + APART)
                            : parameter.toBuilder());
            attributes.add(scope.attribute(
                    attributes.size() < maps
                            ? MapParameters.BY_VALUE
                            : apart ? "{llvm.noalias, llvm.readonly}" : "{}"));
        }
        lowered.setAttribute("arg_attrs", Attribute.array(scope, attributes));
    }

    private void addParameters(Operation function, Value value, KernelParameter argument) {
        Type type = value.type();
        if (type.isUnrankedMemRef() || (type.isMemRef() && type.layout().isEmpty())) {
            throw unit.unsupported(function, "cannot take " + type + ": a kernel's memrefs need a rank and strides");
        }
        if (Buffers.isTensorMap(type)) {
            kernel.addParameters(
                    argument.toBuilder().setRole(Role.ROLE_TENSOR_MAP).setWritten(Buffers.mayBeWritten(value)));
            return;
        }
        if (!type.isMemRef() && !Pointers.isPointer(type)) {
            kernel.addParameters(argument.toBuilder().setRole(Role.ROLE_VALUE));
            return;
        }
        if (type.isMemRef()) {
            kernel.addParameters(argument.toBuilder().setRole(Role.ROLE_ALLOCATED_POINTER));
        }
        kernel.addParameters(argument.toBuilder().setRole(Role.ROLE_POINTER).setWritten(Buffers.mayBeWritten(value)));
        if (type.isMemRef()) {
            kernel.addParameters(argument.toBuilder().setRole(Role.ROLE_OFFSET));
            for (Role role : List.of(Role.ROLE_SIZE, Role.ROLE_STRIDE)) {
                for (int dimension = 0; dimension < type.rank(); dimension++) {
                    kernel.addParameters(argument.toBuilder().setRole(role).setDimension(dimension));
                }
            }
        }
    }

    private static Optional<Dim3> required(Operation function, String attribute) {
        return function.findAttribute(attribute).map(Attribute::asLongs).map(KernelLayout::dim3);
    }

    /** The largest sizes at which none of the ops {@code ids} would pass its {@code upper_bound}. */
    private static Dim3 bounds(List<Operation> ops, Set<String> ids, Dim3 limit) {
        Long[] sizes = {(long) limit.getX(), (long) limit.getY(), (long) limit.getZ()};
        for (Operation op : ops) {
            if (ids.contains(op.name())) {
                op.findAttribute("upper_bound").ifPresent(bound -> {
                    int axis = axis(op);
                    sizes[axis] = (long) Math.clamp(bound.asLong(), 0, sizes[axis].intValue());
                });
            }
        }
        return dim3(List.of(sizes));
    }

    /** Of an op such as {@code gpu.thread_id}: 0 for x. */
    static int axis(Operation op) {
        return AXES.indexOf(op.attribute("dimension").toString());
    }

    private static Dim3 dim3(List<Long> sizes) {
        return Dim3.newBuilder()
                .setX(sizes.get(0).intValue())
                .setY(sizes.size() > 1 ? sizes.get(1).intValue() : 1)
                .setZ(sizes.size() > 2 ? sizes.get(2).intValue() : 1)
                .build();
    }

    /** Adds what only the lowered kernel can tell. {@code shared} are the variables in shared memory that it uses. */
    Kernel finish(Operation lowered, Global function, List<Global.Storage> shared) {
        List<Global.Storage> parameters = function.parameters();
        long offset = 0;
        for (int i = 0; i < parameters.size(); i++) {
            Global.Storage storage = parameters.get(i);
            KernelParameter.Builder parameter = kernel.getParametersBuilder(i);
            offset = alignUp(offset, storage.alignment());
            parameter.setOffsetBytes((int) offset).setSizeBytes((int) storage.size());
            if (parameter.getRole() == Role.ROLE_POINTER && !storage.type().startsWith("ptr")) {
                // Nothing else has this size and needs this alignment.
                if (storage.size() == TENSOR_MAP_BYTES && storage.alignment() >= TENSOR_MAP_ALIGNMENT) {
                    parameter.setRole(Role.ROLE_TENSOR_MAP);
                } else {
                    parameter.setRole(Role.ROLE_VALUE).clearWritten();
                }
            }
            offset += storage.size();
        }
        long sharedBytes = 0;
        for (Global.Storage variable : shared) {
            sharedBytes = alignUp(sharedBytes, variable.alignment()) + variable.size();
        }
        int limit = trims ? LaunchLimits.MAX_LARGE_PARAMETER_BYTES : LaunchLimits.MAX_PARAMETER_BYTES;
        if (offset > limit) {
            throw unit.unsupported(lowered, "needs " + offset + " bytes of parameters; a kernel may have " + limit);
        }
        if (sharedBytes > MAX_STATIC_SHARED_BYTES) {
            throw unit.unsupported(
                    lowered,
                    "declares " + sharedBytes + " bytes of workgroup memory; past " + MAX_STATIC_SHARED_BYTES
                            + " a kernel must use gpu.dynamic_shared_memory");
        }
        return kernel.setName(function.name())
                .setStaticSharedMemoryBytes(sharedBytes)
                .setUsesDynamicSharedMemory(shared.stream().anyMatch(variable -> variable.size() == 0))
                .build();
    }

    private static long alignUp(long offset, int alignment) {
        return Math.ceilDiv(offset, alignment) * alignment;
    }
}
