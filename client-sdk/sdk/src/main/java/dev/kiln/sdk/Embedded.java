package dev.kiln.sdk;

import dev.kiln.internal.Embedding;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.TimeUnit;

/** Starts the engine that kiln-embedded puts on the class path. */
final class Embedded {
    private static final int JDK = 25;

    /** For a client with no call in progress, whose channel ends at once. */
    private static final long MOMENT_MILLIS = 200;

    private Embedded() {}

    static Replicas start(Map<String, String> settings) {
        if (Runtime.version().feature() < JDK) {
            throw new IllegalStateException("the embedded Kiln needs JDK " + JDK + " or later, and this is "
                    + Runtime.version().feature() + "; call a server from here");
        }
        Embedding embedding = ServiceLoader.load(Embedding.class, Embedding.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "the embedded Kiln is not on the class path; add dev.kiln:kiln-embedded"));
        try {
            Embedding.Started engine = embedding.start(settings);
            return Replicas.owning(List.of(engine.channel()), () -> stopAfterCalls(engine));
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    private static void stopAfterCalls(Embedding.Started engine) {
        if (!stopWithin(engine, MOMENT_MILLIS)) {
            Thread later = new Thread(() -> stopWithin(engine, Long.MAX_VALUE), "kiln-stop");
            later.setDaemon(true);
            later.start();
        }
    }

    private static boolean stopWithin(Embedding.Started engine, long millis) {
        try {
            if (engine.channel().awaitTermination(millis, TimeUnit.MILLISECONDS)) {
                engine.stop().run();
                return true;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return false;
    }
}
