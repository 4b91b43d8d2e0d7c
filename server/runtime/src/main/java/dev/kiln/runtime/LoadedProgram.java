package dev.kiln.runtime;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.PlanRunner;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.internal.v1.Executable;
import dev.kiln.mlir.llvm.Jit;
import dev.kiln.mlir.llvm.LlvmException;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.SupportCode;
import dev.kiln.runtime.device.Timing;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.LaunchPlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An executable's launch plan or host code in this process, and its kernels on a device. */
final class LoadedProgram implements AutoCloseable {
    private record LoadedKernel(
            Device.Code code, int position, Kernel kernel, boolean logs, ParameterLayout layout, int site) {}

    private final Device device;
    private final @Nullable Jit host;
    private final long entry;
    private final Optional<PlanRunner> plan;

    /** The numbers of the plan's kernels. */
    private final int[] planned;

    private final List<Device.Code> images = new ArrayList<>();
    private final List<LoadedKernel> kernels = new ArrayList<>();
    private final Timing timing;
    private final Tuner.Shelf tunings;

    LoadedProgram(Executable executable, Device device, SupportCode support, Timing timing, Tuner.Shelf tunings) {
        this.tunings = tunings;
        this.timing = timing;
        this.device = device;
        List<Diagnostic> sites = executable.getSitesList();
        plan = executable.hasPlan()
                ? Optional.of(new PlanRunner(
                        executable.getPlan(), sites.subList(executable.getFirstPlanSite(), sites.size())))
                : Optional.empty();
        planned = numberPlannedKernels(executable);
        host = plan.isPresent() ? null : support.link(executable.getHostObject().toByteArray(), Map.of());
        try {
            entry = host == null ? 0 : host.lookup("kiln_entry");
            executable.getImagesList().forEach(this::load);
        } catch (LlvmException e) {
            close();
            throw new RunError(Reason.UNSUPPORTED_PROGRAM, "needs code that Kiln does not have: " + e.getMessage());
        } catch (RunError e) {
            close();
            throw e;
        }
    }

    private static int[] numberPlannedKernels(Executable executable) {
        var numbers = new HashMap<LaunchPlan.KernelName, Integer>();
        for (int image = 0; image < executable.getImagesCount(); image++) {
            for (Kernel kernel : executable.getImages(image).getKernelsList()) {
                numbers.put(
                        LaunchPlan.KernelName.newBuilder()
                                .setModule(image)
                                .setName(kernel.getName())
                                .build(),
                        numbers.size());
            }
        }
        return executable.getPlan().getKernelsList().stream()
                .mapToInt(name -> Objects.requireNonNull(numbers.get(name)))
                .toArray();
    }

    private void load(DeviceImage image) {
        Device.Code code = device.load(image);
        images.add(code);
        for (int i = 0; i < image.getKernelsCount(); i++) {
            Kernel kernel = image.getKernels(i);
            kernels.add(
                    new LoadedKernel(code, i, kernel, image.getLogs(i), ParameterLayout.of(kernel), image.getSites(i)));
        }
    }

    Optional<PlanRunner> plan() {
        return plan;
    }

    int plannedKernel(int position) {
        return planned[position];
    }

    /** Of the host code, if there is no plan. */
    long entry() {
        return entry;
    }

    Kernel kernel(long number) {
        return kernels.get((int) number).kernel;
    }

    /** Whether a kernel's last parameter is a log's address. */
    boolean logs(long number) {
        return kernels.get((int) number).logs;
    }

    ParameterLayout layout(long number) {
        return kernels.get((int) number).layout;
    }

    /** The pointers among {@code parameters} must be the device's. */
    void launch(long number, LaunchSizes sizes, long[] parameters, int stream) {
        LoadedKernel kernel = kernels.get((int) number);
        kernel.code.launch(kernel.position, sizes, parameters, stream);
    }

    /** A kernel's number among the executable's sites. */
    int site(long number) {
        return kernels.get((int) number).site;
    }

    Tuner.Shelf tunings() {
        return tunings;
    }

    Timing timing() {
        return timing;
    }

    @Override
    public void close() {
        if (host != null) {
            host.close();
        }
        if (!device.spoiled()) {
            device.activate();
        }
        images.forEach(Device.Code::close);
    }
}
