package dev.kiln.engine.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A bounded cache in which callers that want the same missing value share the making of it. The making
 * is abandoned only when all of them have left, which Caffeine's own loading cannot do. Failures are not kept.
 */
final class SharingCache<V> {
    private static final int ENTRY_OVERHEAD_BYTES = 512;

    private static final class Making<V> {
        final CompletableFuture<V> value = new CompletableFuture<>();
        final CompletableFuture<Boolean> abandoned = new CompletableFuture<>();
        int callers;
    }

    private final Cache<String, V> made;
    private final Map<String, Making<V>> makings = new HashMap<>();

    SharingCache(long maxBytes, ToIntFunction<V> bytes) {
        made = Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .weigher((String _, V value) -> ENTRY_OVERHEAD_BYTES + bytes.applyAsInt(value))
                // Its upkeep costs less than waking another thread for it.
                .executor(Runnable::run)
                .build();
    }

    @Nullable
    V find(String key) {
        return made.getIfPresent(key);
    }

    /** The value that is held for the key, which is this one if there was none. */
    V offer(String key, V value) {
        return made.get(key, _ -> value);
    }

    long bytes() {
        return made.policy().eviction().orElseThrow().weightedSize().orElse(0);
    }

    /**
     * The key's value.
     *
     * @param left completes if this caller no longer wants it
     * @param make starts making the value, given a stage that completes if no caller wants it
     */
    CompletableFuture<Lookup<V>> get(
            String key, CompletionStage<?> left, Function<CompletionStage<?>, CompletionStage<V>> make) {
        Making<V> making;
        boolean first;
        synchronized (this) {
            V value = find(key);
            if (value != null) {
                return CompletableFuture.completedFuture(new Lookup<>(value, true));
            }
            making = makings.computeIfAbsent(key, _ -> new Making<>());
            first = making.callers++ == 0;
        }
        if (first) {
            make.apply(making.abandoned).whenComplete((value, failure) -> finish(key, making, value, failure));
        }
        left.thenRun(() -> leave(key, making));
        return making.value.thenApply(value -> new Lookup<>(value, !first));
    }

    private void finish(String key, Making<V> making, V value, @Nullable Throwable failure) {
        synchronized (this) {
            makings.remove(key, making);
            if (failure == null) {
                made.put(key, value);
            }
        }
        if (failure == null) {
            making.value.complete(value);
        } else {
            making.value.completeExceptionally(failure);
        }
    }

    private void leave(String key, Making<V> making) {
        synchronized (this) {
            if (--making.callers > 0) {
                return;
            }
            makings.remove(key, making);
        }
        making.abandoned.complete(true);
    }
}
