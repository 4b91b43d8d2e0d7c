package dev.kiln.runtime;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Watch;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Gives the device one run's launches and copies, and has them profiled if the run asks. Addresses are the device's. */
final class DeviceWork {
    private final LoadedProgram program;
    private final Device device;
    private final Watch watch;
    private final Optional<Profiler> profiler;
    private final Map<String, Long> launches = new HashMap<>();
    private int site = -1;
    private Optional<Set<String>> trial = Optional.empty();

    DeviceWork(LoadedProgram program, Device device, Watch watch, Optional<Profiler> profiler) {
        this.program = program;
        this.device = device;
        this.watch = watch;
        this.profiler = profiler;
    }

    /** Notes the op that the next work is for. */
    void at(int site) {
        this.site = site;
    }

    /** While it is present, launches are no part of the run, and only add their kernels' names to it. */
    void tryOut(Optional<Set<String>> kernels) {
        trial = kernels;
    }

    /** For a launch of the program's own. A profile lists a generated kernel under the op that it is launched for. */
    void launch(long kernel, LaunchSizes sizes, long[] parameters, int stream) {
        boolean generated = !program.kernel(kernel).getDescription().isEmpty();
        launch(kernel, generated ? site : program.site(kernel), sizes, parameters, stream);
    }

    void launchForLibrary(long kernel, LaunchSizes sizes, long[] parameters) {
        launch(kernel, program.site(kernel), sizes, parameters, Device.MAIN_STREAM);
    }

    private void launch(long kernel, int origin, LaunchSizes sizes, long[] parameters, int stream) {
        String name = program.kernel(kernel).getName();
        trial.ifPresentOrElse(kernels -> kernels.add(name), () -> launches.merge(name, 1L, Long::sum));
        if (profiler.isEmpty() || trial.isPresent()) {
            program.launch(kernel, sizes, parameters, stream);
        } else {
            profiler.get().launch(kernel, origin, sizes, () -> program.launch(kernel, sizes, parameters, stream));
        }
    }

    /** How often each kernel has been launched, by name. */
    Map<String, Long> launches() {
        return launches;
    }

    void copy(long to, long from, long bytes, int stream) {
        if (profiler.isEmpty()) {
            device.copy(to, from, bytes, stream);
        } else {
            profiler.get().copy(site, to, from, bytes, () -> device.copy(to, from, bytes, stream));
        }
        watch.overwritten(to, bytes);
    }
}
