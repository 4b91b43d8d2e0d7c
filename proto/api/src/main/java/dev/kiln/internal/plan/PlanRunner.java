package dev.kiln.internal.plan;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.LaunchPlan.Operand;
import dev.kiln.v1.LaunchPlan.Port;
import dev.kiln.v1.LaunchPlan.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Runs a launch plan on a device. Threads may share one. A plan's own errors are {@link Failure}s; the device's pass through. */
public final class PlanRunner {
    /** Of the plans that this runs, and that the compiler makes. */
    public static final int VERSION = 1;

    private final LaunchPlan plan;
    private final List<Diagnostic> sites;

    /** Refuses a plan that is damaged, or of another version. */
    public PlanRunner(LaunchPlan plan) {
        this(plan, plan.getSitesList());
    }

    /** For a plan whose sites are kept elsewhere. */
    public PlanRunner(LaunchPlan plan, List<Diagnostic> sites) {
        PlanChecks.ofPlan(plan, sites.size());
        this.plan = plan;
        this.sites = sites;
    }

    /** Gives the device all the function's work, and returns its results. The caller owns the temporaries that those lie in. */
    public List<PlanValue> run(PlanDevice device, List<PlanValue> arguments) {
        PlanChecks.ofArguments(plan, arguments);
        var call = new Invocation(device);
        for (int i = 0; i < arguments.size(); i++) {
            call.bind(plan.getArguments(i), arguments.get(i));
        }
        try {
            call.run(plan.getStepsList());
        } catch (RuntimeException e) {
            try {
                call.sweep(new long[0]);
            } catch (RuntimeException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
        return call.finish();
    }

    private final class Invocation {
        private final PlanDevice device;
        private final long[] variables = new long[plan.getVariables()];
        private final Set<Long> temporaries = new LinkedHashSet<>();

        Invocation(PlanDevice device) {
            this.device = device;
        }

        void bind(Port port, PlanValue argument) {
            if (argument instanceof PlanValue.Buffer given) {
                PlanValue.Buffer buffer =
                        port.getRowMajor() ? PlanValue.Buffer.rowMajor(given.address(), given.sizes()) : given;
                bind(port.getValue(), buffer.address());
                bind(port.getOffset(), buffer.offset());
                for (int i = 0; i < port.getSizesCount(); i++) {
                    bind(port.getSizes(i), buffer.sizes().get(i));
                    bind(port.getStrides(i), buffer.strides().get(i));
                }
            } else {
                bind(port.getValue(), ((PlanValue.Bits) argument).bits());
            }
        }

        private void bind(Operand operand, long number) {
            if (operand.hasVariable()) {
                variables[operand.getVariable()] = number;
            }
        }

        void run(List<Step> steps) {
            for (Step step : steps) {
                switch (step.getKindCase()) {
                    case COMPUTE -> variables[step.getCompute().getVariable()] = compute(step.getCompute());
                    case BRANCH -> {
                        LaunchPlan.Branch branch = step.getBranch();
                        run(value(branch.getCondition()) != 0 ? branch.getThenStepsList() : branch.getElseStepsList());
                    }
                    case LOOP -> loop(step.getLoop());
                    default -> work(step);
                }
            }
        }

        private long compute(LaunchPlan.Compute step) {
            return switch (step.getOperator()) {
                case OPERATOR_MULTIPROCESSORS -> device.multiprocessors();
                case OPERATOR_COPY -> value(step.getOperands(0));
                case OPERATOR_SELECT -> value(step.getOperands(value(step.getOperands(0)) != 0 ? 1 : 2));
                default -> Operators.apply(step.getOperator(), value(step.getOperands(0)), value(step.getOperands(1)));
            };
        }

        private void loop(LaunchPlan.Loop loop) {
            long to = value(loop.getTo());
            long step = value(loop.getStep());
            if (step <= 0 && value(loop.getFrom()) < to) {
                throw new Failure(
                        Reason.PROGRAM_FAILED,
                        "a loop of @" + plan.getFunction() + " has the step " + step + ", and so would never end");
            }
            for (long counter = value(loop.getFrom()); counter < to; counter += step) {
                variables[loop.getVariable()] = counter;
                run(loop.getStepsList());
            }
        }

        private void work(Step step) {
            device.at(step.hasSite() ? step.getSite() : -1);
            switch (step.getKindCase()) {
                case ALLOCATE -> allocate(step);
                case FREE -> free(step);
                case SWEEP -> sweep(values(step.getSweep().getKeepList()));
                case TENSOR_MAP -> map(step.getTensorMap());
                case LAUNCH -> launch(step.getLaunch());
                case COPY -> copy(step.getCopy());
                default -> fail(step);
            }
        }

        private void allocate(Step step) {
            long bytes = value(step.getAllocate().getBytes());
            if (bytes < 0) {
                throw failure(step, Reason.PROGRAM_FAILED, "allocates a memref of a negative size");
            }
            long address = device.allocate(bytes);
            temporaries.add(address);
            variables[step.getAllocate().getVariable()] = address;
        }

        private void free(Step step) {
            long address = value(step.getFree().getAddress());
            if (!temporaries.remove(address)) {
                throw failure(
                        step,
                        Reason.PROGRAM_FAILED,
                        "deallocates memory that it did not allocate, or has deallocated before");
            }
            device.free(address);
        }

        void sweep(long[] keep) {
            if (temporaries.isEmpty()) {
                return;
            }
            var garbage = new LinkedHashSet<>(temporaries);
            for (long address : keep) {
                garbage.remove(address);
            }
            for (long address : garbage) {
                temporaries.remove(address);
                device.free(address);
            }
        }

        private void map(LaunchPlan.TensorMap map) {
            variables[map.getVariable()] = device.tensorMap(
                    map,
                    value(map.getAddress()) + value(map.getOffset()) * map.getElementBytes(),
                    values(map.getSizesList()),
                    values(map.getStridesList()),
                    values(map.getBoxList()));
        }

        private void launch(LaunchPlan.Launch launch) {
            long[] grid = values(launch.getGridList());
            if (Math.min(grid[0], Math.min(grid[1], grid[2])) != 0) {
                device.launch(
                        launch,
                        grid,
                        values(launch.getBlockList()),
                        values(launch.getClusterList()),
                        value(launch.getSharedBytes()),
                        values(launch.getParametersList()));
            }
        }

        private void copy(LaunchPlan.Copy copy) {
            long bytes = value(copy.getBytes());
            if (bytes > 0) {
                device.copy(value(copy.getTo()), value(copy.getFrom()), bytes);
            }
        }

        private void fail(Step step) {
            String message = step.getFail().getMessage();
            for (long number : values(step.getFail().getValuesList())) {
                message = message.replaceFirst("\\{}", Long.toString(number));
            }
            device.fail(failure(step, Reason.valueOf(step.getFail().getReason()), message));
        }

        private Failure failure(Step step, Reason reason, String predicate) {
            return Failure.at(
                    reason, step.hasSite() ? sites.get(step.getSite()) : Diagnostic.getDefaultInstance(), predicate);
        }

        List<PlanValue> finish() {
            var results = new ArrayList<PlanValue>();
            long[] keep = new long[plan.getResultsCount()];
            int buffers = 0;
            for (Port port : plan.getResultsList()) {
                long value = value(port.getValue());
                if (port.hasOffset()) {
                    keep[buffers++] = value;
                    results.add(new PlanValue.Buffer(
                            value, value(port.getOffset()), list(port.getSizesList()), list(port.getStridesList())));
                } else {
                    results.add(new PlanValue.Bits(value));
                }
            }
            device.at(-1);
            sweep(Arrays.copyOf(keep, buffers));
            return results;
        }

        private long value(Operand operand) {
            return operand.hasVariable() ? variables[operand.getVariable()] : operand.getConstant();
        }

        private long[] values(List<Operand> operands) {
            long[] values = new long[operands.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = value(operands.get(i));
            }
            return values;
        }

        private List<Long> list(List<Operand> operands) {
            return operands.stream().map(this::value).toList();
        }
    }
}
