package dev.kiln.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Does a run again as a client would, with nothing but what Compile returns, so that a test judges the plan's values. */
public final class FromPlans {
    /** Calls a plan's function, and replaces each argument that it may write. Gives the results. */
    interface Launcher {
        List<Tensor> launch(RunRequest request, CompileResponse compiled, LaunchPlan plan, List<Tensor> arguments);
    }

    /** A GPU's shapes are slow on the CPU device, so a test that has not asked for them may have too much data. */
    private static final int MAX_UNTUNED_BYTES = 1 << 20;

    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final Set<List<Object>> FUNCTIONS = ConcurrentHashMap.newKeySet();

    private FromPlans() {}

    /** How much has been checked so far. */
    public static String tally() {
        return RUNS + " runs of " + FUNCTIONS.size() + " functions took their values from a launch plan";
    }

    static RunResponse redo(RunRequest request, RunResponse ran) {
        boolean onCpu = ran.getDevice().equals("cpu");
        CompileOptions options = request.getOptions();
        if (!request.hasProgram()
                || !options.getStopAfter().isEmpty()
                || (onCpu && options.getTuneForChip().isEmpty() && request.getSerializedSize() > MAX_UNTUNED_BYTES)) {
            return ran;
        }
        String chip = !onCpu
                ? SharedClient.KILN.capabilities().getDevices(0).getChip()
                : options.getTuneForChip().isEmpty() ? SuiteSettings.CPU_SHAPES : options.getTuneForChip();
        CompileResponse compiled;
        try {
            compiled = SharedClient.KILN.compile(Program.forProto(request.getProgram()), chip, options);
        } catch (KilnException e) {
            // The CPU device takes programs that a GPU does not.
            assertThat(e.reason()).as(e.toString()).isEqualTo("UNSUPPORTED_PROGRAM");
            return ran;
        }
        String entry = request.getEntry().isEmpty() ? "main" : request.getEntry();
        return compiled.getPlansList().stream()
                .filter(plan -> plan.getFunction().equals(entry))
                .findFirst()
                .map(plan -> redo(request, ran, compiled, plan, onCpu ? PlansOnCpu::launch : OwnContext::launch))
                .orElse(ran);
    }

    private static RunResponse redo(
            RunRequest request, RunResponse ran, CompileResponse compiled, LaunchPlan plan, Launcher launcher) {
        List<Tensor> arguments = new ArrayList<>();
        request.getArgumentsList()
                .forEach(argument -> arguments.add(
                        argument.hasSameAs()
                                ? arguments.get(argument.getSameAs())
                                : Tensor.forProto(argument.getTensor())));
        List<Tensor> results = launcher.launch(request, compiled, plan, arguments);
        RUNS.incrementAndGet();
        FUNCTIONS.add(List.of(request.getProgram(), plan.getFunction()));
        RunResponse.Builder again = ran.toBuilder().clearResults();
        results.forEach(result -> again.addResults(result.toProto()));
        ran.getUpdatedArgumentsMap()
                .keySet()
                .forEach(position -> again.putUpdatedArguments(
                        position, arguments.get(position).toProto()));
        return again.build();
    }

    /** The position of the first argument that is the same memory as this one. */
    static int first(RunRequest request, int position) {
        return request.getArguments(position).hasSameAs()
                ? first(request, request.getArguments(position).getSameAs())
                : position;
    }
}
