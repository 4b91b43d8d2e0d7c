package dev.kiln.runtime;

import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.internal.v1.Executable;
import dev.kiln.mlir.llvm.Jit;
import dev.kiln.mlir.llvm.LlvmException;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.LaunchSizes;
import dev.kiln.runtime.device.RunError;
import dev.kiln.runtime.device.SupportCode;
import dev.kiln.v1.Kernel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An executable's host code in this process, and its kernels on a device. */
final class LoadedProgram implements AutoCloseable {
    private record LoadedKernel(Device.Code code, int position, Kernel kernel, boolean logs, ParameterLayout layout) {}

    private final Device device;
    private final Jit host;
    private final long entry;
    private final List<Device.Code> images = new ArrayList<>();
    private final List<LoadedKernel> kernels = new ArrayList<>();
    private final long[] launches;

    LoadedProgram(Executable executable, Device device, SupportCode support) {
        this.device = device;
        host = support.link(executable.getHostObject().toByteArray());
        try {
            entry = host.lookup("kiln_entry");
            executable.getImagesList().forEach(this::load);
        } catch (LlvmException e) {
            close();
            throw new RunError(Reason.UNSUPPORTED_PROGRAM, "needs code that Kiln does not have: " + e.getMessage());
        } catch (RunError e) {
            close();
            throw e;
        }
        launches = new long[kernels.size()];
    }

    private void load(DeviceImage image) {
        Device.Code code = device.load(image);
        images.add(code);
        for (int i = 0; i < image.getKernelsCount(); i++) {
            Kernel kernel = image.getKernels(i);
            kernels.add(new LoadedKernel(code, i, kernel, image.getLogs(i), ParameterLayout.of(kernel)));
        }
    }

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
        launches[(int) number]++;
    }

    void forgetLaunches() {
        Arrays.fill(launches, 0);
    }

    /** By the kernel's name. */
    Map<String, Long> launches() {
        Map<String, Long> counts = new HashMap<>();
        for (int i = 0; i < launches.length; i++) {
            if (launches[i] > 0) {
                counts.merge(kernel(i).getName(), launches[i], Long::sum);
            }
        }
        return counts;
    }

    @Override
    public void close() {
        host.close();
        if (!device.spoiled()) {
            device.activate();
        }
        images.forEach(Device.Code::close);
    }
}
