package dev.kiln.sdk.cuda;

import com.sun.jna.Memory;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.TensorMap;
import java.util.Arrays;
import java.util.List;
import jcuda.driver.CUfunction;
import jcuda.driver.CUstream;

/** The driver's calls for clusters and tensor maps, which JCuda lacks. JNA loads only when a plan needs one. */
final class HopperCalls {
    private static final NativeLibrary DRIVER =
            NativeLibrary.getInstance(Platform.isWindows() ? "nvcuda" : "libcuda.so.1");

    private HopperCalls() {}

    static byte[] encode(TensorMap map, long tensor) {
        TensorMap.Format format = map.format();
        try (var memory = new Memory(2L * TensorMap.BYTES)) {
            Memory encoded = memory.align(TensorMap.BYTES);
            Driver.check(
                    DRIVER.getFunction("cuTensorMapEncodeTiled").invokeInt(new Object[] {
                        encoded,
                        format.dataType(),
                        map.sizes().size(),
                        tensor,
                        map.driverSizes(),
                        Arrays.copyOf(map.driverStrides(), TensorMap.MAX_RANK),
                        map.driverBox(),
                        new int[] {1, 1, 1, 1, 1},
                        format.interleave(),
                        format.swizzle(),
                        format.l2Promotion(),
                        format.fill()
                    }),
                    "make the tensor map " + map);
            return encoded.getByteArray(0, TensorMap.BYTES);
        }
    }

    /** Returns the driver's result. */
    static int launch(CUfunction function, LaunchSizes sizes, CUstream stream, List<byte[]> parameters) {
        long[] attribute = sizes.driverClusterAttribute();
        long[] addresses = new long[parameters.size() + 1];
        // Each has the room of the largest, and the attribute follows them.
        try (var memory = new Memory((long) addresses.length * TensorMap.BYTES)) {
            for (int i = 0; i < addresses.length; i++) {
                addresses[i] = Pointer.nativeValue(memory) + (long) i * TensorMap.BYTES;
            }
            for (int i = 0; i < parameters.size(); i++) {
                memory.write((long) i * TensorMap.BYTES, parameters.get(i), 0, parameters.get(i).length);
            }
            memory.write((long) parameters.size() * TensorMap.BYTES, attribute, 0, attribute.length);
            return DRIVER.getFunction("cuLaunchKernelEx").invokeInt(new Object[] {
                sizes.driverConfig(Driver.handle(stream), addresses[parameters.size()]),
                Driver.handle(function),
                addresses,
                0L
            });
        }
    }
}
