package dev.kiln.bench;

import com.google.common.util.concurrent.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Compiles a second with as many workers as there are cores, beside one worker. The two servers take turns. */
final class Throughput {
    private static final int WARM_UP_ROUNDS = 6;
    private static final int ROUNDS = 7;

    /** How often each worker compiles each of the varied kernels in a round. */
    private static final int REPEATS = 10;

    private Throughput() {}

    static void report() throws Exception {
        int workers = Runtime.getRuntime().availableProcessors();
        Samples alone = new Samples();
        Samples together = new Samples();
        try (Connected one = start(1);
                Connected many = start(workers)) {
            for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
                round(one, 1, round < 0 ? new Samples() : alone);
                round(many, workers, round < 0 ? new Samples() : together);
            }
        }
        double each = REPEATS * CompileLatency.VARIED.size();
        System.out.printf("%nThe varied kernels, compiles a second%n");
        System.out.printf("%-36s %9.1f%n", "1 worker", each / alone.median());
        System.out.printf("%-36s %9.1f%n", workers + " workers", workers * each / together.median());
        Targets.atLeast("Each worker's share of a lone one's rate", alone.median() / together.median(), 0.8);
    }

    private static Connected start(int workers) {
        return Connected.start(Map.of("KILN_COMPILERS", "" + workers, "KILN_SPARES", "0"));
    }

    /** Two clients for each worker, so that none waits for a request. */
    private static void round(Connected server, int workers, Samples samples) throws Exception {
        NewKernels.Compiler kiln = NewKernels.viaKiln(server.kiln());
        List<Callable<Samples>> compiles = new ArrayList<>();
        for (int i = 0; i < workers * REPEATS; i++) {
            for (String name : CompileLatency.VARIED) {
                String template = Sources.read("kernels/" + name + ".mlir");
                compiles.add(() -> {
                    Samples one = new Samples();
                    NewKernels.time(one, 1, template, kiln);
                    return one;
                });
            }
        }
        try (ExecutorService clients = Executors.newFixedThreadPool(2 * workers)) {
            samples.add(() -> clients.invokeAll(compiles), done -> done.forEach(Futures::getUnchecked));
        }
    }
}
