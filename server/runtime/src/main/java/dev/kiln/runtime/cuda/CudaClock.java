package dev.kiln.runtime.cuda;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.LongSupplier;
import jcuda.driver.CUevent;
import jcuda.driver.CUevent_flags;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** Times a GPU's work by a pair of events on the main stream around each stretch of it, and never waits unasked. */
final class CudaClock implements AutoCloseable {
    private final class Lap implements LongSupplier {
        long nanos;
        int unread;

        @Override
        public long getAsLong() {
            while (unread > 0) {
                readOldest();
            }
            return nanos;
        }
    }

    private record Stretch(CUevent start, CUevent stop, Lap lap) {}

    private final CudaStatus status;
    private final CUstream main = new CUstream();
    private final Deque<CUevent> spare = new ArrayDeque<>();
    private final Deque<Stretch> unread = new ArrayDeque<>();
    private Lap lap = new Lap();
    private @Nullable CUevent started;

    CudaClock(CudaStatus status) {
        this.status = status;
    }

    /** Starts a stretch, if none is open. */
    void start() {
        if (started == null) {
            started = now();
        }
    }

    void stopAndWait() {
        stop();
        while (!unread.isEmpty()) {
            readOldest();
        }
    }

    LongSupplier lap() {
        stop();
        Lap ended = lap;
        lap = new Lap();
        return ended;
    }

    private void stop() {
        if (started != null) {
            unread.add(new Stretch(started, now(), lap));
            lap.unread++;
            started = null;
        }
    }

    private void readOldest() {
        Stretch stretch = unread.getFirst();
        float[] milliseconds = new float[1];
        status.check(JCudaDriver.cuEventSynchronize(stretch.stop));
        status.check(JCudaDriver.cuEventElapsedTime(milliseconds, stretch.start, stretch.stop));
        unread.removeFirst();
        stretch.lap.nanos += (long) (milliseconds[0] * 1e6);
        stretch.lap.unread--;
        spare.push(stretch.start);
        spare.push(stretch.stop);
    }

    private CUevent now() {
        CUevent event = spare.poll();
        if (event == null) {
            event = new CUevent();
            status.check(JCudaDriver.cuEventCreate(event, CUevent_flags.CU_EVENT_DEFAULT));
        }
        status.check(JCudaDriver.cuEventRecord(event, main));
        return event;
    }

    @Override
    public void close() {
        stopAndWait();
        spare.forEach(event -> status.check(JCudaDriver.cuEventDestroy(event)));
        spare.clear();
    }
}
