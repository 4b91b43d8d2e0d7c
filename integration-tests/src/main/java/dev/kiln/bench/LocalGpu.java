package dev.kiln.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** A workload's arguments on a GPU, through the driver in this process, for a library to work on. */
final class LocalGpu implements AutoCloseable {
    private final Library driver;
    private final Workload work;
    private final Arena arena = Arena.ofConfined();
    private final Deque<Runnable> cleanups = new ArrayDeque<>();
    private final List<Long> arguments;

    LocalGpu(String device, Workload work) throws Peer.Missing {
        this.work = work;
        driver = Library.find("libcuda.so.1");
        MemorySegment gpu = arena.allocate(JAVA_INT);
        MemorySegment context = arena.allocate(ADDRESS);
        driver.call("cuInit", 0);
        driver.call("cuDeviceGet", gpu, Integer.parseInt(device.replace("cuda:", "")));
        driver.call("cuDevicePrimaryCtxRetain", context, gpu.get(JAVA_INT, 0));
        onClose(() -> driver.call("cuDevicePrimaryCtxRelease_v2", gpu.get(JAVA_INT, 0)));
        driver.call("cuCtxSetCurrent", context.get(ADDRESS, 0));
        arguments = work.arguments().stream().map(this::upload).toList();
    }

    private long upload(Tensor tensor) {
        MemorySegment data = MemorySegment.ofBuffer(tensor.bytes());
        long address = allocate(data.byteSize());
        try (Arena staging = Arena.ofConfined()) {
            driver.call(
                    "cuMemcpyHtoD_v2",
                    address,
                    staging.allocate(data.byteSize()).copyFrom(data),
                    data.byteSize());
        }
        return address;
    }

    long allocate(long bytes) {
        MemorySegment out = word();
        driver.call("cuMemAlloc_v2", out, Math.max(bytes, 1));
        long address = out.get(JAVA_LONG, 0);
        onClose(() -> driver.call("cuMemFree_v2", address));
        return address;
    }

    /** The address of one of the workload's arguments. */
    long argument(int position) {
        return arguments.get(position);
    }

    /** Room on the host for a call to put a number or a handle. */
    MemorySegment word() {
        return arena.allocate(JAVA_LONG);
    }

    /** The number 1 of the output's type on the host, as alpha and beta. */
    MemorySegment one() {
        return work.arguments().getLast().elementType().equals(Type.i32)
                ? arena.allocateFrom(JAVA_INT, 1)
                : arena.allocateFrom(JAVA_FLOAT, 1f);
    }

    /** Calls a function whose first parameter gets a handle, and has {@code destroy} take that at the end. */
    long create(Library library, String create, String destroy, Object... rest) {
        MemorySegment out = word();
        Object[] all = new Object[rest.length + 1];
        all[0] = out;
        System.arraycopy(rest, 0, all, 1, rest.length);
        library.call(create, all);
        long handle = out.get(JAVA_LONG, 0);
        onClose(() -> library.call(destroy, handle));
        return handle;
    }

    double seconds(double runSeconds, Runnable turn) throws Exception {
        MemorySegment output =
                arena.allocate(JAVA_FLOAT, work.arguments().getLast().size());
        return work.seconds(
                runSeconds,
                turns -> {
                    for (int i = 0; i < turns; i++) {
                        turn.run();
                    }
                    driver.call("cuCtxSynchronize");
                },
                () -> {
                    driver.call("cuMemcpyDtoH_v2", output, arguments.getLast(), output.byteSize());
                    return Workload.floats(
                            Tensor.ofBytes(work.arguments().getLast().elementType(), output.asByteBuffer()));
                });
    }

    private void onClose(Runnable cleanup) {
        cleanups.push(cleanup);
    }

    @Override
    public void close() {
        cleanups.forEach(Runnable::run);
        arena.close();
    }
}
