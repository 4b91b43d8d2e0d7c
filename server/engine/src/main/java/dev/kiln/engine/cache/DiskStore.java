package dev.kiln.engine.cache;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/**
 * One file for each entry, in a directory that several servers may share. There is no index and no lock, so no way of
 * ending leaves anything to repair: a file is written under another name and then renamed, and its time is its last use.
 * Nothing is forced to the disk, since a file that a power cut tears fails its checksum.
 */
final class DiskStore implements Store {
    private static final Pattern OWN_FILE = Pattern.compile("[0-9a-f]{64}(\\.[0-9a-f]+\\.partial)?");
    private static final Duration LONGEST_WRITE = Duration.ofMinutes(10);
    private static final Duration BURST = Duration.ofMillis(50);
    private static final long BLOCK_BYTES = 4096;
    private static final long LARGEST_ENTRY = 3L << 29;

    private record Entry(Path file, long bytes, FileTime used) {}

    private final Path directory;
    private final long maxBytes;

    /** What the last sweep left, and what this server has written since. */
    private volatile long bytes;

    /** How much more it may write before it looks at what is there, which a start does not wait for. */
    private long allowance;

    DiskStore(Path directory, long maxBytes) throws IOException {
        this.directory = directory;
        this.maxBytes = maxBytes;
        makePrivateDirectory();
    }

    @Override
    public boolean mayHave(String name) {
        return Files.exists(directory.resolve(name));
    }

    /** Making a file right away would take a core from the answer that is on its way, and from the caller's next call. */
    @Override
    public long writeTime(long now) {
        return Math.ceilDiv(now, BURST.toNanos()) * BURST.toNanos();
    }

    /** A larger entry would push out most of the others. */
    @Override
    public boolean takes(long size) {
        return onDisk(size) <= maxBytes / 2;
    }

    @Override
    public Optional<byte[]> read(String name) throws IOException {
        Path file = directory.resolve(name);
        try {
            // No entry is that large, so it is damaged, and an empty one is found to be.
            return Optional.of(Files.size(file) > LARGEST_ENTRY ? new byte[0] : Files.readAllBytes(file));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    @Override
    public boolean touch(String name) {
        return directory.resolve(name).toFile().setLastModified(System.currentTimeMillis());
    }

    @Override
    public void write(String name, byte[] entry) throws IOException {
        long size = onDisk(entry.length);
        if (size > allowance || !Files.isDirectory(directory)) {
            sweep(size);
        }
        Path partial = directory.resolve(
                name + "." + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".partial");
        try {
            Files.write(partial, entry);
            Files.move(partial, directory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Files.deleteIfExists(partial);
            throw e;
        }
        allowance -= size;
        bytes = bytes() + size;
    }

    @Override
    public void remove(String name) throws IOException {
        Files.deleteIfExists(directory.resolve(name));
    }

    @Override
    public long bytes() {
        return bytes;
    }

    /** Removes the entries that were used longest ago, until there is room for this one and for a tenth of the limit. */
    private void sweep(long wanted) throws IOException {
        makePrivateDirectory();
        long room = Math.max(wanted, maxBytes / 10);
        List<Entry> entries = list();
        entries.sort(Comparator.comparing(Entry::used));
        long held = entries.stream().mapToLong(Entry::bytes).sum();
        FileTime abandoned = FileTime.from(Instant.now().minus(LONGEST_WRITE));
        for (Entry entry : entries) {
            boolean litter = entry.file.toString().endsWith(".partial") && entry.used.compareTo(abandoned) < 0;
            if (litter || held + room > maxBytes) {
                Files.deleteIfExists(entry.file);
                held -= entry.bytes;
            }
        }
        bytes = held;
        allowance = room;
    }

    /** Entries are code, so whoever could write them could run it. */
    private void makePrivateDirectory() throws IOException {
        Files.createDirectories(directory);
        if (!Files.getOwner(directory, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(Path.of("/proc/self")))) {
            throw new IOException(directory + " belongs to another user");
        }
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
    }

    private List<Entry> list() throws IOException {
        List<Entry> entries = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(
                directory,
                file -> OWN_FILE.matcher(file.getFileName().toString()).matches())) {
            for (Path file : files) {
                try {
                    BasicFileAttributes about = Files.readAttributes(file, BasicFileAttributes.class);
                    entries.add(new Entry(file, onDisk(about.size()), about.lastModifiedTime()));
                } catch (NoSuchFileException _) {
                    // Another server has just removed or renamed it.
                }
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
        return entries;
    }

    private static long onDisk(long size) {
        return Math.ceilDiv(size, BLOCK_BYTES) * BLOCK_BYTES;
    }
}
