package dev.kiln.sdk.cuda;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import dev.kiln.internal.IpcHandles;
import dev.kiln.internal.Scalar;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.Workspace;
import dev.kiln.v1.IpcMemory;
import java.security.SecureRandom;
import java.util.Arrays;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUipcMemHandle;
import jcuda.driver.CUipcMem_flags;
import jcuda.driver.JCudaDriver;

/** Shares a GPU's memory between the calling thread's context and a workspace on the same machine, with no copy. */
public final class CudaIpc implements AutoCloseable {
    private static final int PROOF_BYTES = 16;
    private static final SecureRandom RANDOM = new SecureRandom();

    private final CUdeviceptr start = new CUdeviceptr();
    private final DeviceArray array;
    private boolean closed;

    private CudaIpc(DeviceBuffer buffer) {
        IpcMemory memory = buffer.exportIpc();
        var handle = new CUipcMemHandle();
        memory.getHandle().copyTo(IpcHandles.bytesOf(handle), 0);
        Driver.check(
                JCudaDriver.cuIpcOpenMemHandle(start, handle, CUipcMem_flags.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS),
                "open the workspace's memory");
        array = DeviceArray.of(start.withByteOffset(memory.getOffset()), buffer.elementType(), buffer.shape());
    }

    /** Opens a workspace's buffer in this context. Close the result before the buffer. */
    public static CudaIpc open(DeviceBuffer buffer) {
        return new CudaIpc(requireNonNull(buffer, "buffer"));
    }

    /**
     * Makes an array of this context's a buffer of a workspace. Close that before freeing the array. It waits for the context's work, and none may use
     * the array meanwhile: to prove to the server whose memory this is, it changes the first 16 bytes, and then restores them.
     *
     * @param array row-major, of at least 16 bytes, in memory from {@code cuMemAlloc}
     */
    public static DeviceBuffer share(DeviceArray array, Workspace workspace) {
        long[] shape = array.shape().stream().mapToLong(Long::longValue).toArray();
        long bytes = Arrays.stream(shape)
                .reduce(
                        Scalar.named(array.elementType().toString())
                                .orElseThrow()
                                .bytes(),
                        Math::multiplyExact);
        if (bytes < PROOF_BYTES
                || !array.strides()
                        .equals(DeviceArray.of(0, array.elementType(), shape).strides())) {
            throw new IllegalArgumentException("only a row-major array of " + PROOF_BYTES
                    + " bytes or more can be shared, not " + array + " with the strides " + array.strides());
        }
        var base = new CUdeviceptr();
        var handle = new CUipcMemHandle();
        Driver.check(
                JCudaDriver.cuMemGetAddressRange(base, new long[1], array.pointer()), "find the array's allocation");
        Driver.check(
                JCudaDriver.cuIpcGetMemHandle(handle, base),
                "share the array's allocation, which cuMemAlloc must have made");
        IpcMemory memory = IpcMemory.newBuilder()
                .setHandle(ByteString.copyFrom(IpcHandles.bytesOf(handle)))
                .setOffset(array.address() - Driver.address(base))
                .build();
        byte[] secret = new byte[PROOF_BYTES];
        RANDOM.nextBytes(secret);
        byte[] original = new byte[PROOF_BYTES];
        Driver.check(JCudaDriver.cuCtxSynchronize(), "wait for the context");
        Driver.check(JCudaDriver.cuMemcpyDtoH(Pointer.to(original), array.pointer(), PROOF_BYTES), "read the array");
        try {
            writeStart(array, Hashing.sha256().hashBytes(secret).asBytes());
            return workspace.importIpc(memory, secret, array.elementType(), shape);
        } finally {
            writeStart(array, original);
        }
    }

    private static void writeStart(DeviceArray array, byte[] bytes) {
        Driver.check(JCudaDriver.cuMemcpyHtoD(array.pointer(), Pointer.to(bytes), PROOF_BYTES), "write the array");
        Driver.check(JCudaDriver.cuCtxSynchronize(), "wait for the context");
    }

    /** The buffer, as this context sees it. Wait for your own work on it before the workspace uses it again. */
    public DeviceArray array() {
        return array;
    }

    /** Waits for the context's work, and unmaps the memory. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Driver.check(JCudaDriver.cuCtxSynchronize(), "wait for the context");
            Driver.check(JCudaDriver.cuIpcCloseMemHandle(start), "close the workspace's memory");
        }
    }
}
