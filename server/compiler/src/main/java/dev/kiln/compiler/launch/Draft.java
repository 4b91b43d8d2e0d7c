package dev.kiln.compiler.launch;

import dev.kiln.compiler.device.DeviceLowering.Image;
import dev.kiln.internal.plan.Steps;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelParameter;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.LaunchPlan.Operand;
import dev.kiln.v1.LaunchPlan.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** A plan whose kernels are not yet lowered, so that it is not known which parameters they take. */
public final class Draft {
    /**
     * A kernel that the draft launches.
     *
     * @param starts where each argument's words start among a launch's parameters, and then where they all end
     */
    record Callee(List<String> path, List<Integer> starts) {}

    private final LaunchPlan plan;
    private final List<Callee> callees;

    /** Whether the program has had tensors, which nobody else frees. */
    private final boolean freesTemporaries;

    Draft(LaunchPlan plan, List<Callee> callees, boolean freesTemporaries) {
        this.plan = plan;
        this.callees = callees;
        this.freesTemporaries = freesTemporaries;
    }

    public String function() {
        return plan.getFunction();
    }

    public LaunchPlan finish(List<Image> images) {
        LaunchPlan.Builder finished = plan.toBuilder().clearSteps();
        List<String> modules = images.stream().map(Image::name).toList();
        var kernels = new ArrayList<Kernel>();
        for (Callee callee : callees) {
            int module = modules.indexOf(callee.path.getFirst());
            Kernel kernel = Objects.requireNonNull(images.get(module).kernels().get(callee.path.getLast()));
            kernels.add(kernel);
            finished.addKernelsBuilder().setModule(module).setName(kernel.getName());
        }
        List<Operand> results = plan.getResultsList().stream()
                .flatMap(port -> Steps.operands(port).stream())
                .toList();
        List<Step> steps = DeadSteps.drop(withParameters(plan.getStepsList(), kernels), results);
        return finished.addAllSteps(freesTemporaries ? Lifetimes.addFrees(steps, results) : steps)
                .build();
    }

    private List<Step> withParameters(List<Step> steps, List<Kernel> kernels) {
        return steps.stream()
                .map(step -> step.hasLaunch()
                        ? step.toBuilder()
                                .setLaunch(withParameters(
                                        step.getLaunch(),
                                        kernels.get(step.getLaunch().getKernel())))
                                .build()
                        : Steps.withBodies(step, body -> withParameters(body, kernels)))
                .toList();
    }

    private LaunchPlan.Launch withParameters(LaunchPlan.Launch draft, Kernel kernel) {
        List<Integer> starts = callees.get(draft.getKernel()).starts;
        Set<Integer> optional = Set.copyOf(draft.getOptionalParametersList());
        LaunchPlan.Launch.Builder launch = draft.toBuilder().clearParameters().clearOptionalParameters();
        for (KernelParameter parameter : kernel.getParametersList()) {
            int argument = parameter.getArgument();
            if (argument == starts.size() - 1) {
                // An executor adds the log.
                break;
            }
            List<Operand> words = draft.getParametersList().subList(starts.get(argument), starts.get(argument + 1));
            if (parameter.getRole() == KernelParameter.Role.ROLE_POINTER && optional.contains(argument)) {
                launch.addOptionalParameters(launch.getParametersCount());
            }
            launch.addParameters(
                    switch (parameter.getRole()) {
                        case ROLE_OFFSET -> Symbolic.View.of(words).offset();
                        case ROLE_SIZE -> Symbolic.View.of(words).sizes().get(parameter.getDimension());
                        case ROLE_STRIDE -> Symbolic.View.of(words).strides().get(parameter.getDimension());
                        default -> words.getFirst();
                    });
        }
        return launch.build();
    }
}
