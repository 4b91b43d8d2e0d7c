package dev.kiln.engine.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SharingCacheTest {
    private record Making(CompletableFuture<String> value, CompletableFuture<?> abandoned) {}

    private final SharingCache<String> cache = new SharingCache<>(100_000, String::length);
    private final List<Making> makings = new ArrayList<>();
    private final CompletableFuture<Boolean> stays = new CompletableFuture<>();

    @Test
    void get_whileBeingMade_sharesTheMaking() {
        var first = get("k", stays);
        var second = get("k", stays);
        makings.getFirst().value().complete("v");

        assertThat(first).isCompletedWithValue(new Lookup<>("v", false));
        assertThat(second).isCompletedWithValue(new Lookup<>("v", true));
        assertThat(get("k", stays)).isCompletedWithValue(new Lookup<>("v", true));
        assertThat(makings).hasSize(1);
    }

    @Test
    void get_callersLeave_abandonsAfterTheLast() {
        CompletableFuture<Boolean> first = new CompletableFuture<>();
        CompletableFuture<Boolean> second = new CompletableFuture<>();
        var _ = get("k", first);
        var _ = get("k", second);

        first.complete(true);
        assertThat(makings.getFirst().abandoned()).isNotDone();
        second.complete(true);
        assertThat(makings.getFirst().abandoned()).isDone();
        assertThat(get("k", stays)).isNotDone();
        assertThat(makings).hasSize(2);
    }

    @Test
    void get_afterAFailure_makesAgain() {
        var first = get("k", stays);
        makings.getFirst().value().completeExceptionally(new IllegalStateException());

        assertThat(first).isCompletedExceptionally();
        assertThat(get("k", stays)).isNotDone();
        assertThat(makings).hasSize(2);
    }

    @Test
    void get_pastTheBound_dropsValues() {
        for (int i = 0; i < 100; i++) {
            var _ = get("k" + i, stays);
            makings.getLast().value().complete("v".repeat(10_000));
        }

        assertThat(IntStream.range(0, 100).filter(i -> cache.find("k" + i) != null))
                .hasSizeBetween(1, 10);
    }

    private CompletableFuture<Lookup<String>> get(String key, CompletableFuture<Boolean> left) {
        return cache.get(key, left, abandoned -> {
            makings.add(new Making(new CompletableFuture<>(), abandoned.toCompletableFuture()));
            return makings.getLast().value();
        });
    }
}
