package dev.kiln.runtime.cuda;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.runtime.cuda.CudaStreams.Stream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import jcuda.driver.CUgraph;
import jcuda.driver.CUgraphExec;
import jcuda.driver.CUresult;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * Makes one stream's launches, and replays those that repeat as a graph.
 *
 * <p>When a window of launches, with no other work between them, turns out to be one short sequence over and over, a few
 * periods of it become a graph. Launches that go on matching it are then held back until they make up the whole graph. Any
 * other launch, or a {@link #flush}, sends what is held and ends the graph. So does a trial in which the graph takes the host
 * longer than its launches did. A {@link #pause} sends what is held and keeps the graph, so that it serves run after run.
 */
final class CudaGraphs {
    /** Making a graph costs about as much as some tens of launches, so a loop must be longer than that to pay. */
    private static final int WINDOW = 128;

    private static final int MAX_PERIOD = 32;
    private static final int MIN_GRAPH = 16;
    private static final int TRIALS = 4;

    /** A caller that waits this often before a whole graph has come together gains nothing by one. */
    private static final int MAX_FRUITLESS_PAUSES = 8;

    private static final class Launch {
        final CudaFunction function;
        final LaunchSizes sizes;
        final long[] parameters;

        Launch(CudaFunction function, LaunchSizes sizes, long[] parameters) {
            this.function = function;
            this.sizes = sizes;
            this.parameters = parameters;
        }

        boolean repeats(Launch other) {
            return function.equals(other.function)
                    && Arrays.equals(parameters, other.parameters)
                    && sizes.equals(other.sizes);
        }

        void on(Stream stream) {
            function.launch(sizes, parameters, stream);
        }
    }

    private static final class Graph {
        final CUgraphExec handle = new CUgraphExec();
        final List<Launch> launches;
        final int period;
        final long directNanos;
        long bestNanos = Long.MAX_VALUE;
        long replays;
        int fruitlessPauses;

        /** Which of the launches comes next. */
        int position;

        /** Whether those before it have been sent singly. The rest of their period then is too. */
        boolean sent;

        Graph(List<Launch> launches, int period, long directNanos) {
            this.period = period;
            this.launches = launches;
            this.directNanos = directNanos;
        }
    }

    private final CudaStatus status;
    private final Stream stream;
    private final Supplier<Stream> recorder;
    private final List<Launch> window = new ArrayList<>();
    private final long[] nanos = new long[WINDOW];
    private @Nullable Graph graph;

    /** The kernels of a graph that was tried in vain since the last flush. */
    private Set<CudaFunction> declined = Set.of();

    private int sincePause;

    /** The legacy stream cannot be captured, so {@code recorder} gives another. */
    CudaGraphs(CudaStatus status, Stream stream, Supplier<Stream> recorder) {
        this.status = status;
        this.stream = stream;
        this.recorder = recorder;
    }

    void launch(CudaFunction function, LaunchSizes sizes, long[] parameters) {
        var launch = new Launch(function, sizes, parameters.clone());
        sincePause = Math.min(sincePause + 1, MIN_GRAPH);
        if (graph != null) {
            if (launch.repeats(graph.launches.get(graph.position))) {
                hold(graph);
                return;
            }
            flush();
        }
        long start = System.nanoTime();
        launch.on(stream);
        if (declined.contains(function)) {
            window.clear();
        } else {
            nanos[window.size()] = System.nanoTime() - start;
            window.add(launch);
            if (window.size() == WINDOW) {
                List<Launch> launches = List.copyOf(window);
                window.clear();
                IntStream.rangeClosed(1, MAX_PERIOD)
                        .filter(period -> IntStream.range(period, WINDOW)
                                .allMatch(i -> launches.get(i).repeats(launches.get(i - period))))
                        .findFirst()
                        .ifPresent(period -> capture(
                                launches.subList(WINDOW - Math.ceilDiv(MIN_GRAPH, period) * period, WINDOW), period));
            }
        }
    }

    private void hold(Graph current) {
        if (current.sent) {
            current.launches.get(current.position).on(stream);
            current.position = (current.position + 1) % current.period;
            current.sent = current.position > 0;
            return;
        }
        if (++current.position < current.launches.size()) {
            return;
        }
        current.position = 0;
        current.fruitlessPauses = 0;
        long start = System.nanoTime();
        status.check(JCudaDriver.cuGraphLaunch(current.handle, stream));
        current.bestNanos = Math.min(current.bestNanos, System.nanoTime() - start);
        if (++current.replays == TRIALS && current.bestNanos >= current.directNanos) {
            flush();
            decline(current.launches);
        }
    }

    private void decline(List<Launch> launches) {
        declined = launches.stream().map(launch -> launch.function).collect(Collectors.toSet());
    }

    /** A driver that will not make the graph costs only speed. */
    private void capture(List<Launch> launches, int period) {
        Arrays.sort(nanos);
        var made = new Graph(launches, period, nanos[WINDOW / 2] * launches.size());
        Stream recording = recorder.get();
        decline(launches);
        if (JCudaDriver.cuStreamBeginCapture(recording, CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)
                != CUresult.CUDA_SUCCESS) {
            return;
        }
        var nodes = new CUgraph();
        boolean captured;
        try {
            launches.forEach(launch -> launch.on(recording));
        } finally {
            captured = JCudaDriver.cuStreamEndCapture(recording, nodes) == CUresult.CUDA_SUCCESS;
        }
        if (captured) {
            if (JCudaDriver.cuGraphInstantiate(made.handle, nodes, 0) == CUresult.CUDA_SUCCESS) {
                declined = Set.of();
                graph = made;
            }
            status.check(JCudaDriver.cuGraphDestroy(nodes));
        }
    }

    /** Sends all that is held, for a wait that the same launches may follow. */
    void pause() {
        if (sincePause < MIN_GRAPH) {
            window.clear();
        }
        sincePause = 0;
        if (graph != null) {
            sendHeld(graph);
            if (++graph.fruitlessPauses > MAX_FRUITLESS_PAUSES) {
                flush();
            }
        }
    }

    private void sendHeld(Graph current) {
        if (!current.sent) {
            List<Launch> held = current.launches.subList(0, current.position);
            current.position %= current.period;
            current.sent = current.position > 0;
            held.forEach(launch -> launch.on(stream));
        }
    }

    /** Sends all that is held, and ends the sequence. It must precede any other work on the GPU. */
    void flush() {
        window.clear();
        declined = Set.of();
        Graph ended = graph;
        if (ended != null) {
            graph = null;
            status.check(JCudaDriver.cuGraphExecDestroy(ended.handle));
            sendHeld(ended);
        }
    }
}
