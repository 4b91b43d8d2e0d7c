package dev.kiln.engine.cache;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.kiln.engine.cache.Tally.Event;
import dev.kiln.engine.config.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Values in memory, and behind that in tiers that outlive the server. A key always stands for the same value, so
 * nothing is ever updated or invalidated. A value that is used is offered to every tier, and again each minute while it
 * stays in use: that keeps it young there, and refills a tier that has lost it.
 */
public final class Cache {
    private static final Duration BETWEEN_OFFERS = Duration.ofMinutes(1);
    private static final Duration LAST_WRITES = Duration.ofSeconds(2);

    /** A replica answers before it writes, so its caller may get here before the entry does. */
    private static final Duration WRITE_LAG = Duration.ofMillis(100);

    /** {@code made} is whether this server made it. */
    private record Entry(Object value, int bytes, boolean made, Interval offers) {
        <V> Entry(Kind<V> kind, V value, boolean made) {
            this(value, kind.bytes().applyAsInt(value), made, new Interval(BETWEEN_OFFERS));
        }

        /** A key starts with its kind's name. */
        @SuppressWarnings({"unchecked", "UnusedVariable"})
        <V> V as(Kind<V> kind) {
            return (V) value;
        }
    }

    private final SharingCache<Entry> memory;
    private final Tally tally;
    private final Tiers tiers;
    private final Build build;

    /** {@code farther} lie behind the disk. */
    public Cache(Settings settings, List<Tier> farther) {
        memory = new SharingCache<>(settings.cacheSize, Entry::bytes);
        tally = new Tally("memory", memory::bytes);
        tiers = new Tiers(settings, farther);
        try {
            build = new Build(tiers.all.isEmpty() ? List.of() : files(settings), Path.of("/proc/cpuinfo"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A file that is missing is a bad setting, which stops the server. */
    private static List<Path> files(Settings settings) throws IOException {
        List<Path> files = new ArrayList<>(List.of(settings.workerJar, settings.mlirLibrary, settings.libdevice));
        Path libraries = settings.workerJar.resolveSibling("lib");
        if (Files.isDirectory(libraries)) {
            try (Stream<Path> jars = Files.list(libraries)) {
                jars.sorted().forEach(files::add);
            }
        }
        return files.stream().filter(Files::isRegularFile).toList();
    }

    /** One line for each bad setting. */
    public List<String> problems() {
        return tiers.problems;
    }

    /** Memory's, and then those of the tiers that are in use. */
    public List<Tally> tallies() {
        return Stream.concat(Stream.of(tally), tiers.all.stream().map(Tier::tally))
                .toList();
    }

    /**
     * The key's value, from the nearest place that has it. Does not block.
     *
     * @param left completes if this caller no longer wants it
     * @param make starts making the value, given a stage that completes if no caller wants it
     */
    public <V> CompletableFuture<Lookup<V>> get(
            Kind<V> kind, String key, CompletionStage<?> left, Function<CompletionStage<?>, CompletionStage<V>> make) {
        String name = name(kind, key);
        return memory.get(
                        name,
                        left,
                        abandoned -> loadSoon(kind, name)
                                .thenCompose(stored -> stored.isPresent()
                                        ? CompletableFuture.completedFuture(stored.get())
                                        : make.apply(abandoned).thenApply(value -> new Entry(kind, value, true))))
                .whenComplete((lookup, _) -> tally.add(lookup != null && lookup.hit() ? Event.HIT : Event.MISS))
                .thenApply(
                        lookup -> new Lookup<>(use(kind, name, lookup.value()), lookup.hit() || !lookup.value().made));
    }

    /** The value that this server or another has put. It may block. */
    public <V> Optional<V> find(Kind<V> kind, String key) {
        String name = name(kind, key);
        Optional<Entry> held = Optional.ofNullable(memory.find(name));
        tally.add(held.isPresent() ? Event.HIT : Event.MISS);
        return held.or(() -> load(kind, name).or(() -> loadLate(kind, name)).map(entry -> memory.offer(name, entry)))
                .map(entry -> use(kind, name, entry));
    }

    /** Does not block. */
    public <V> void put(Kind<V> kind, String key, V value) {
        String name = name(kind, key);
        use(kind, name, memory.offer(name, new Entry(kind, value, true)));
    }

    /** Gives the waiting writes some time. */
    public void close() throws InterruptedException {
        tiers.close(LAST_WRITES);
    }

    private String name(Kind<?> kind, String key) {
        return kind.name() + "/" + build.prefix(kind.scope()) + key;
    }

    private <V> V use(Kind<V> kind, String name, Entry entry) {
        V value = entry.as(kind);
        if (entry.offers.due()) {
            for (Tier tier : tiers.all) {
                tier.keep(
                        name,
                        entry.bytes,
                        () -> Optional.of(value)
                                .filter(_ -> build.holds(kind.scope()))
                                .map(kind.encoder()));
            }
        }
        return value;
    }

    /** A new program, on a server with no shared cache, gets to its compiler without a change of threads. */
    private CompletableFuture<Optional<Entry>> loadSoon(Kind<?> kind, String name) {
        if (tiers.mayHave(name)) {
            return CompletableFuture.supplyAsync(() -> load(kind, name), Thread::startVirtualThread);
        }
        tiers.all.forEach(Tier::missed);
        return CompletableFuture.completedFuture(Optional.empty());
    }

    private Optional<Entry> loadLate(Kind<?> kind, String name) {
        if (!tiers.mayHave(name)) {
            return Optional.empty();
        }
        Uninterruptibles.sleepUninterruptibly(WRITE_LAG.toMillis(), TimeUnit.MILLISECONDS);
        return load(kind, name);
    }

    private <V> Optional<Entry> load(Kind<V> kind, String name) {
        for (Tier tier : tiers.all) {
            Optional<ByteString> bytes = tier.read(name);
            if (bytes.isPresent() && build.holds(kind.scope())) {
                try {
                    return Optional.of(new Entry(kind, kind.decoder().decode(bytes.get()), false));
                } catch (InvalidProtocolBufferException e) {
                    throw new IllegalStateException("a sealed " + kind.name() + " does not parse", e);
                }
            }
        }
        return Optional.empty();
    }
}
