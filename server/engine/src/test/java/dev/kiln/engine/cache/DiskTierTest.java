package dev.kiln.engine.cache;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.kiln.engine.cache.Tally.Event;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class DiskTierTest {
    private static final int LIMIT = 100 * 4096;
    private static final byte[] BLOCK = new byte[4096];
    private static final ByteString VALUE = ByteString.copyFromUtf8("code");

    @TempDir
    Path directory;

    @Test
    void write_pastTheLimit_dropsWhatWasUsedLongestAgo() throws IOException {
        DiskStore store = new DiskStore(directory, LIMIT);
        for (int i = 0; i < 300; i++) {
            store.write(name(i), BLOCK);
            age(name(i), Duration.ofSeconds(1000 - i));
            store.touch(name(0));
            assertThat(held()).isLessThanOrEqualTo(LIMIT).isEqualTo(store.bytes());
        }

        assertThat(Stream.of(0, 1, 150, 250, 299).filter(i -> store.mayHave(name(i))))
                .containsExactly(0, 250, 299);
    }

    @Test
    void write_twoServersInOneDirectory_shareEntriesAndTheLimit() throws IOException {
        DiskStore[] stores = {new DiskStore(directory, LIMIT), new DiskStore(directory, LIMIT)};
        for (int i = 0; i < 300; i++) {
            stores[i % 2].write(name(i), BLOCK);
            assertThat(stores[1 - i % 2].read(name(i))).isPresent();
            assertThat(held()).isLessThanOrEqualTo(LIMIT + LIMIT / 10);
        }
    }

    @Test
    void write_litterOfAKilledServer_removesThatAndNoOtherFile() throws IOException {
        Path litter = Files.write(directory.resolve(name(1) + ".ab.partial"), BLOCK);
        Path notes = Files.write(directory.resolve("notes.txt"), new byte[2 * LIMIT]);
        age(litter.getFileName().toString(), Duration.ofHours(1));
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));

        DiskStore store = new DiskStore(directory, LIMIT);
        store.write(name(2), BLOCK);

        assertThat(store.read(name(1))).isEmpty();
        assertThat(litter).doesNotExist();
        assertThat(notes).exists();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(directory)))
                .isEqualTo("rwx------");
    }

    @Test
    void write_directoryWasRemoved_makesItAgain() throws IOException {
        DiskStore store = new DiskStore(directory, LIMIT);
        Files.delete(directory);

        store.write(name(1), BLOCK);

        assertThat(store.read(name(1))).contains(BLOCK);
    }

    @Test
    void read_damagedEntry_isAMissAndIsRemoved() throws Exception {
        Tier tier = tier();
        tier.keep("key", 4, () -> Optional.of(VALUE));
        tier.close(Duration.ofMinutes(1));
        assertThat(tier.read("key")).contains(VALUE);
        Path file = Files.write(directory.resolve(Seal.CHECKSUM.name("key")), BLOCK);

        assertThat(tier.read("key")).isEmpty();

        assertThat(file).doesNotExist();
        assertThat(Stream.of(Event.WRITE, Event.HIT, Event.DAMAGED, Event.MISS).map(tier.tally()::count))
                .containsOnly(1L);
    }

    @Test
    void keep_writerIsStuck_returnsAndDropsWhatWouldPileUp() throws Exception {
        Tier tier = tier();
        CompletableFuture<Optional<ByteString>> stuck = new CompletableFuture<>();

        for (int i = 0; i < 2000; i++) {
            tier.keep("key", LIMIT / 4, stuck::join);
        }

        assertThat(tier.tally().count(Event.DROPPED)).isBetween(1L, 1999L);
        stuck.complete(Optional.of(VALUE));
        tier.close(Duration.ofMinutes(1));
        assertThat(tier.tally().count(Event.WRITE)).isOne();
    }

    private Tier tier() throws IOException {
        return new Tier("disk", new DiskStore(directory, LIMIT), Seal.CHECKSUM);
    }

    private static String name(int number) {
        return "%064x".formatted(number);
    }

    private void age(String name, Duration age) throws IOException {
        Files.setLastModifiedTime(
                directory.resolve(name), FileTime.from(Instant.now().minus(age)));
    }

    private long held() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.mapToLong(file -> file.toFile().length()).sum();
        }
    }
}
