package dev.kiln.runtime.cuda;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.runtime.device.Device;
import java.util.BitSet;
import jcuda.driver.CUevent;
import jcuda.driver.CUevent_flags;
import jcuda.driver.CUstream;
import jcuda.driver.CUstream_flags;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * A GPU's streams. The main stream is CUDA's legacy one, which the driver orders against
 * all blocking streams. Each other stream has one event, since a wait takes what the event stands for at that moment.
 */
final class CudaStreams implements AutoCloseable {
    /** A stream whose handle FFM can have. */
    static final class Stream extends CUstream {
        long handle() {
            return getNativePointer();
        }
    }

    private record Side(Stream stream, CUevent event) {}

    private final CudaStatus status;
    private final CudaClock clock;
    private final Stream main = new Stream();
    private final CudaGraphs graphs;
    private final @Nullable Side[] sides = new Side[Device.SIDE_STREAMS + 1];

    /** The side streams with work that the main stream has not been made to follow. */
    private final BitSet ahead = new BitSet();

    CudaStreams(CudaStatus status) {
        this.status = status;
        graphs = new CudaGraphs(status, main, () -> side(1).stream);
        clock = new CudaClock(status, () -> {
            graphs.pause();
            fence();
        });
    }

    CudaClock clock() {
        return clock;
    }

    void launch(CudaFunction function, LaunchSizes sizes, long[] parameters, int number) {
        if (number == Device.MAIN_STREAM) {
            enter(number);
            graphs.launch(function, sizes, parameters);
        } else {
            function.launch(sizes, parameters, forWork(number));
        }
    }

    /** The stream for work that the caller is about to give. */
    Stream forWork(int number) {
        graphs.flush();
        return enter(number);
    }

    private Stream enter(int number) {
        clock.start();
        if (number == Device.MAIN_STREAM) {
            ahead.clear();
            return main;
        }
        ahead.set(number);
        return side(number).stream;
    }

    void order(int stream, int earlier) {
        if (earlier != Device.MAIN_STREAM && earlier != stream) {
            follow(side(stream).stream, side(earlier));
        }
    }

    /** Launches that are held back need none, since they are sent before any other work is. */
    void fence() {
        if (!ahead.isEmpty()) {
            ahead.stream().forEach(number -> follow(main, side(number)));
            ahead.clear();
        }
    }

    private void follow(Stream later, Side earlier) {
        status.check(JCudaDriver.cuEventRecord(earlier.event, earlier.stream));
        status.check(JCudaDriver.cuStreamWaitEvent(later, earlier.event, 0));
    }

    /** Call it before work on the main stream that is not a launch. */
    void flush() {
        graphs.flush();
    }

    /** The same for work whose time is not the kernels'. */
    void interrupt() {
        flush();
        clock.stop();
    }

    /** Waits for all launches, and copies within the device. */
    void drain() {
        flush();
        clock.stopAndWait();
    }

    private Side side(int number) {
        Side side = sides[number];
        if (side == null) {
            side = new Side(new Stream(), new CUevent());
            status.check(JCudaDriver.cuEventCreate(side.event, CUevent_flags.CU_EVENT_DISABLE_TIMING));
            status.check(JCudaDriver.cuStreamCreate(side.stream, CUstream_flags.CU_STREAM_DEFAULT));
            sides[number] = side;
        }
        return side;
    }

    @Override
    public void close() {
        clock.close();
        for (int number = 0; number < sides.length; number++) {
            Side side = sides[number];
            if (side != null) {
                status.check(JCudaDriver.cuStreamDestroy(side.stream));
                status.check(JCudaDriver.cuEventDestroy(side.event));
                sides[number] = null;
            }
        }
    }
}
