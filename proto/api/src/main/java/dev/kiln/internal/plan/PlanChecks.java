package dev.kiln.internal.plan;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.LaunchPlan.Operand;
import dev.kiln.v1.LaunchPlan.Port;
import dev.kiln.v1.LaunchPlan.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Refuses a plan that is not well formed, and arguments that do not fit a plan. */
public final class PlanChecks {
    private static final int MAX_VARIABLES = 1 << 24;

    private PlanChecks() {}

    /** For a plan as a client gets it. Gives its kernels. */
    public static List<Kernel> ofCompiled(LaunchPlan plan, List<DeviceModule> modules) {
        ofPlan(plan, plan.getSitesCount());
        List<Kernel> kernels = new ArrayList<>();
        for (LaunchPlan.KernelName name : plan.getKernelsList()) {
            require(plan, isBelow(name.getModule(), modules.size()), "it names a module that the program lacks");
            Optional<Kernel> found = modules.get(name.getModule()).getKernelsList().stream()
                    .filter(kernel -> kernel.getName().equals(name.getName()))
                    .findFirst();
            require(plan, found.isPresent(), "it names a kernel that the program lacks");
            kernels.add(found.orElseThrow());
        }
        for (Step step : Steps.all(plan.getStepsList())) {
            require(
                    plan,
                    !step.hasLaunch()
                            || step.getLaunch().getParametersCount()
                                    == kernels.get(step.getLaunch().getKernel()).getParametersCount(),
                    "a launch does not have its kernel's parameters");
        }
        return kernels;
    }

    static void ofPlan(LaunchPlan plan, int sites) {
        if (plan.getVersion() != PlanRunner.VERSION) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "the launch plan of @" + plan.getFunction() + " has version " + plan.getVersion()
                            + ", but this Kiln runs version " + PlanRunner.VERSION + "; compile the program again");
        }
        require(plan, isBelow(plan.getVariables(), MAX_VARIABLES), "it has too many variables");
        for (List<Port> ports : List.of(plan.getArgumentsList(), plan.getResultsList())) {
            for (Port port : ports) {
                require(plan, port.getSizesCount() == port.getStridesCount(), "a buffer has sizes without strides");
                ofOperands(plan, Steps.operands(port));
            }
        }
        for (Step step : Steps.all(plan.getStepsList())) {
            ofOperands(plan, Steps.operands(step));
            Steps.variable(step).ifPresent(variable -> ofVariable(plan, variable));
            require(plan, !step.hasSite() || isBelow(step.getSite(), sites), "a step names a site that it lacks");
            require(plan, isComplete(plan, step), "a step is of no known kind, or lacks a part");
        }
    }

    private static boolean isComplete(LaunchPlan plan, Step step) {
        return switch (step.getKindCase()) {
            case COMPUTE ->
                Operators.arity(step.getCompute().getOperator())
                        == step.getCompute().getOperandsCount();
            case LAUNCH -> {
                LaunchPlan.Launch launch = step.getLaunch();
                yield isBelow(launch.getKernel(), plan.getKernelsCount())
                        && launch.getGridCount() == 3
                        && launch.getBlockCount() == 3
                        && (launch.getClusterCount() == 0 || launch.getClusterCount() == 3)
                        && launch.getOptionalParametersList().stream()
                                .allMatch(position -> isBelow(position, launch.getParametersCount()));
            }
            case FAIL ->
                Arrays.stream(Reason.values())
                        .anyMatch(reason -> reason.name().equals(step.getFail().getReason()));
            case TENSOR_MAP ->
                step.getTensorMap().getSizesCount() == step.getTensorMap().getStridesCount();
            case KIND_NOT_SET -> false;
            default -> true;
        };
    }

    private static void ofOperands(LaunchPlan plan, List<Operand> operands) {
        for (Operand operand : operands) {
            require(plan, operand.hasConstant() || operand.hasVariable(), "an operand is missing");
            if (operand.hasVariable()) {
                ofVariable(plan, operand.getVariable());
            }
        }
    }

    private static void ofVariable(LaunchPlan plan, int variable) {
        require(plan, isBelow(variable, plan.getVariables()), "it uses a variable that it lacks");
    }

    private static boolean isBelow(int number, int limit) {
        return number >= 0 && number < limit;
    }

    private static void require(LaunchPlan plan, boolean holds, String problem) {
        if (!holds) {
            throw new Failure(
                    Reason.INVALID_REQUEST, "the launch plan of @" + plan.getFunction() + " is damaged: " + problem);
        }
    }

    static void ofArguments(LaunchPlan plan, List<PlanValue> arguments) {
        if (arguments.size() != plan.getArgumentsCount()) {
            throw new Failure(
                    Reason.ARGUMENT_MISMATCH,
                    "arguments: @" + plan.getFunction() + " takes " + plan.getArgumentsCount() + ", but "
                            + arguments.size() + " were given");
        }
        for (int i = 0; i < arguments.size(); i++) {
            Port port = plan.getArguments(i);
            PlanValue argument = arguments.get(i);
            if (argument instanceof PlanValue.Buffer buffer ? !fits(port, buffer) : port.hasOffset()) {
                throw new Failure(
                        Reason.ARGUMENT_MISMATCH,
                        "arguments[" + i + "]: argument " + i + " of @" + plan.getFunction() + " is " + port.getType()
                                + ", but it was given " + describe(argument));
            }
        }
    }

    private static String describe(PlanValue argument) {
        return argument instanceof PlanValue.Buffer buffer
                ? "a buffer with the shape " + buffer.sizes() + ", the strides " + buffer.strides() + " and the offset "
                        + buffer.offset()
                : "a scalar";
    }

    /** The stride of a dimension of size 1 means nothing, and neither does the layout of an empty buffer. */
    private static boolean fits(Port port, PlanValue.Buffer buffer) {
        int rank = port.getSizesCount();
        if (!port.hasOffset()
                || buffer.sizes().size() != rank
                || buffer.strides().size() != rank) {
            return false;
        }
        boolean laidOut = allows(port.getOffset(), buffer.offset());
        long dense = 1;
        for (int i = rank - 1; i >= 0; i--) {
            long size = buffer.sizes().get(i);
            long stride = buffer.strides().get(i);
            if (size < 0 || !allows(port.getSizes(i), size)) {
                return false;
            }
            laidOut &= size == 1 || (port.getRowMajor() ? stride == dense : allows(port.getStrides(i), stride));
            dense *= size;
        }
        return laidOut || dense == 0;
    }

    private static boolean allows(Operand operand, long given) {
        return operand.hasVariable() || operand.getConstant() == given;
    }
}
