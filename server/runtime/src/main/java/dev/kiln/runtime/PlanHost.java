package dev.kiln.runtime;

import dev.kiln.internal.Failure;
import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.PlanDevice;
import dev.kiln.internal.plan.PlanRunner;
import dev.kiln.internal.plan.PlanValue;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Watch;
import dev.kiln.v1.LaunchPlan;
import java.util.List;

/** Is the device of one run's launch plan. Like host code, the plan knows only host addresses, and {@link Memory} moves the data. */
final class PlanHost implements PlanDevice {
    private final LoadedProgram program;
    private final Device device;
    private final Memory memory;
    private final Dispatcher dispatcher;
    private final Launcher launcher;
    private final Witness witness;
    private final int firstSite;
    private int site = -1;

    PlanHost(
            Executable executable,
            LoadedProgram program,
            Device device,
            Memory memory,
            Dispatcher dispatcher,
            Witness witness) {
        this.program = program;
        this.device = device;
        this.memory = memory;
        this.dispatcher = dispatcher;
        this.witness = witness;
        launcher = dispatcher.launcher();
        firstSite = executable.getFirstPlanSite();
    }

    List<PlanValue> run(PlanRunner plan, List<PlanValue> arguments) {
        try {
            return plan.run(this, arguments);
        } catch (RunError e) {
            throw dispatcher.blame(e, site);
        }
    }

    @Override
    public void at(int planSite) {
        site = planSite < 0 ? -1 : firstSite + planSite;
        witness.inRuntime(site);
        dispatcher.at(site);
    }

    @Override
    public int multiprocessors() {
        return device.describe().getMultiprocessors();
    }

    @Override
    public long allocate(long bytes) {
        long address = memory.allocate(bytes);
        memory.name(address, new Watch.Name(site, -1));
        return address;
    }

    @Override
    public void free(long address) {
        memory.free(address);
    }

    @Override
    public void copy(long to, long from, long bytes) {
        launcher.copy(Device.MAIN_STREAM, to, bytes, from, bytes);
    }

    @Override
    public long tensorMap(LaunchPlan.TensorMap map, long address, long[] sizes, long[] strides, long[] box) {
        long[] format = {
            map.getElementBytes(),
            map.getDataType(),
            map.getInterleave(),
            map.getSwizzle(),
            map.getL2Promotion(),
            map.getFill()
        };
        return launcher.maps().create(address, format, sizes, strides, box);
    }

    @Override
    public void launch(
            LaunchPlan.Launch step, long[] grid, long[] block, long[] cluster, long sharedBytes, long[] parameters) {
        int kernel = program.plannedKernel(step.getKernel());
        for (int i = 0; i < step.getOptionalParametersCount(); i++) {
            parameters[step.getOptionalParameters(i)] |= ParameterWords.OPTIONAL;
        }
        launcher.launch(
                Device.MAIN_STREAM,
                kernel,
                LaunchSizes.of(grid, block, cluster, sharedBytes),
                program.layout(kernel).pad(parameters));
    }

    @Override
    public void fail(Failure failure) {
        if (failure.reason() != Reason.INDEX_OUT_OF_BOUNDS) {
            throw failure;
        }
        dispatcher.outOfBounds(failure);
    }
}
