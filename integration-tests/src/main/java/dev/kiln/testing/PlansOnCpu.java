package dev.kiln.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Longs;
import dev.kiln.compiler.Compiler;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.Executor;
import dev.kiln.runtime.HostTensor;
import dev.kiln.runtime.Outcome;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.RunRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** Follows a client's plan with no GPU: in this process, with the same kernels lowered for the CPU device. */
final class PlansOnCpu {
    private static final ExecutorService THREAD = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().stackSize(256 << 20).factory());
    private static final Supplier<Compiler> COMPILER =
            Suppliers.memoize(() -> new Compiler(Path.of(System.getenv("KILN_LIBDEVICE"))))::get;
    private static final Supplier<Executor> EXECUTOR = Suppliers.memoize(Executor::new)::get;
    private static final Map<List<Object>, Executable> LINKED = new HashMap<>();

    private PlansOnCpu() {}

    static List<Tensor> launch(RunRequest request, CompileResponse compiled, LaunchPlan plan, List<Tensor> arguments) {
        // Only a client can pass a memref that is aligned for nothing but its elements. A user's own kernel may need
        // more.
        boolean skews = request.getSerializedSize() % 2 == 0
                && compiled.getModulesList().stream()
                        .flatMap(module -> module.getKernelsList().stream())
                        .noneMatch(kernel -> kernel.getDescription().isEmpty())
                && !plan.toString().contains("a tensor, at a multiple of");
        return CompletableFuture.supplyAsync(() -> run(request, plan, arguments, skews), THREAD)
                .join();
    }

    private static List<Tensor> run(RunRequest request, LaunchPlan plan, List<Tensor> arguments, boolean skews) {
        List<Object> key = List.of(request.getProgram(), request.getOptions(), plan);
        Executable executable = LINKED.computeIfAbsent(
                key,
                _ -> COMPILER.get()
                        .linkClientsPlan(request.getProgram(), plan.getFunction(), plan.getChip(), request.getOptions())
                        .orElseThrow());
        assertThat(executable.getPlan()).isEqualTo(plan.toBuilder().clearSites().build());
        try (Arena arena = Arena.ofConfined()) {
            List<HostTensor> operands = new ArrayList<>();
            for (int i = 0; i < arguments.size(); i++) {
                int first = FromPlans.first(request, i);
                operands.add(
                        first < i
                                ? operands.get(first)
                                : toHost(
                                        arguments.get(i),
                                        skews && plan.getArguments(i).hasOffset(),
                                        arena));
            }
            Outcome outcome = EXECUTOR.get()
                    .run(
                            String.valueOf(System.identityHashCode(executable)) + key.hashCode(),
                            executable,
                            "cpu",
                            operands,
                            arena,
                            false);
            outcome.updatedArguments().forEach(position -> arguments.set(position, toTensor(operands.get(position))));
            return outcome.results().stream().map(PlansOnCpu::toTensor).toList();
        }
    }

    private static HostTensor toHost(Tensor tensor, boolean skews, Arena arena) {
        Scalar type = Scalar.named(tensor.elementType().toString()).orElseThrow();
        MemorySegment bytes = MemorySegment.ofBuffer(tensor.bytes());
        MemorySegment data = arena.allocate(bytes.byteSize() + 2L * type.bytes(), 256)
                .asSlice(skews ? type.bytes() : 0, bytes.byteSize());
        return new HostTensor(type, Arrays.stream(tensor.shape()).boxed().toList(), data.copyFrom(bytes));
    }

    private static Tensor toTensor(HostTensor tensor) {
        return Tensor.ofBytes(Type.mlir(tensor.type().mlirName()), tensor.data().asByteBuffer())
                .withShape(Longs.toArray(tensor.shape()));
    }
}
