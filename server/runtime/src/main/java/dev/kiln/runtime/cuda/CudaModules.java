package dev.kiln.runtime.cuda;

import com.google.protobuf.ByteString;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.runtime.device.Device;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** Loads code onto a GPU. The driver takes far longer over PTX than Kiln did, so modules with no state outlive their programs. */
final class CudaModules implements AutoCloseable {
    private static final int MAX_IDLE = 256;

    private record Module(CUmodule handle, List<CudaFunction> functions) {}

    private final CudaStatus status;
    private final CudaStreams streams;
    private final CudaStacks stacks;
    private final CudaLoader loader;

    /** By their PTX, the longest idle first. */
    private final SequencedMap<ByteString, Module> idle = new LinkedHashMap<>();

    CudaModules(CudaStatus status, CudaStreams streams, CudaStacks stacks, Driver driver) {
        this.stacks = stacks;
        loader = new CudaLoader(status, driver);
        this.status = status;
        this.streams = streams;
    }

    Device.Code load(DeviceImage image) {
        Module known = idle.remove(image.getCode());
        Module module = known == null ? compile(image) : known;
        return new Device.Code() {
            @Override
            public void launch(int kernel, LaunchSizes sizes, long[] parameters, int stream) {
                CudaFunction function = module.functions.get(kernel);
                stacks.reserve(function.frameBytes(), sizes.stackBytes());
                streams.launch(function, sizes, parameters, stream);
            }

            @Override
            public void close() {
                if (image.getStateful() || idle.putIfAbsent(image.getCode(), module) != null) {
                    unload(module);
                } else if (idle.size() > MAX_IDLE) {
                    unload(idle.pollFirstEntry().getValue());
                }
            }
        };
    }

    private Module compile(DeviceImage image) {
        CUmodule handle = loader.load(image);
        return new Module(
                handle,
                image.getKernelsList().stream()
                        .map(kernel -> new CudaFunction(handle, kernel, status))
                        .toList());
    }

    private void unload(Module module) {
        if (!status.spoiled()) {
            streams.drain();
            status.check(JCudaDriver.cuModuleUnload(module.handle));
        }
    }

    @Override
    public void close() {
        idle.values().forEach(this::unload);
        idle.clear();
    }
}
