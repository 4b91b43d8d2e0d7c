package dev.kiln.runtime;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.runtime.cuda.Cusparse;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.sparse.Csr;
import dev.kiln.runtime.sparse.Machine;
import java.util.Optional;

/** Lends a run's memory and kernels to the sparse ops. */
record SparseMachine(LoadedProgram program, Device device, Memory memory, DeviceWork work) implements Machine {
    @Override
    public long allocate(long bytes) {
        return memory.allocate(bytes);
    }

    @Override
    public void free(long address) {
        memory.free(address);
    }

    @Override
    public void hostAccess(long address, boolean writes) {
        memory.hostAccess(address, writes);
    }

    @Override
    public long deviceAccess(long address, boolean writes) {
        return memory.deviceAccess(address, writes);
    }

    @Override
    public Object version(long address) {
        return memory.version(address);
    }

    @Override
    public void copy(long to, long from, long bytes) {
        work.copy(to, from, bytes, Device.MAIN_STREAM);
    }

    @Override
    public void launch(long kernel, LaunchSizes sizes, long[] parameters) {
        sizes.check(program.kernel(kernel), device.describe());
        work.launchForLibrary(kernel, sizes, parameters);
    }

    @Override
    public Optional<Csr> multiply(Csr a, Csr b) {
        boolean gpu = device.describe().getName().startsWith("cuda");
        return gpu ? Cusparse.multiply(device, a, b) : Optional.empty();
    }
}
