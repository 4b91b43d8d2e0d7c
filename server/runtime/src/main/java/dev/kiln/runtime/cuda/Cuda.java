package dev.kiln.runtime.cuda;

import dev.kiln.runtime.device.Device;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.List;

/** Finds the node's GPUs. This class uses nothing of JCuda, whose classes cannot load without the driver. */
public final class Cuda {
    static final String DRIVER = "libcuda.so.1";

    private Cuda() {}

    /** The GPUs that Kiln can compile for; none if the node has no driver. */
    public static List<Device> devices() {
        try {
            SymbolLookup.libraryLookup(DRIVER, Arena.global());
        } catch (IllegalArgumentException _) {
            return List.of();
        }
        return CudaDevice.discover();
    }
}
