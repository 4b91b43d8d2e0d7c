package dev.kiln.engine.pool;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.logging.Logger;
import java.util.regex.Pattern;

/**
 * The one directory in which an executor may map files. Only the front makes them, so no request names a file. Other users may open them, since
 * the client may be one, but cannot list them, and their names cannot be guessed.
 */
public final class SharedDirectory {
    private static final Logger LOG = Logger.getLogger(SharedDirectory.class.getName());
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Pattern NAME = Pattern.compile("[0-9a-f]{32}");

    private final Path path;

    SharedDirectory(Path parent) throws IOException {
        path = Files.createTempDirectory(parent.toAbsolutePath(), "kiln-");
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx--x--x"));
    }

    Path path() {
        return path;
    }

    /** Gives the name of a new, empty file. */
    public String newFile() throws IOException {
        String name = newName();
        Files.setPosixFilePermissions(
                Files.createFile(path.resolve(name)), PosixFilePermissions.fromString("rw-rw-rw-"));
        return name;
    }

    /** Gives a new name here for a file of another executor's, which a program may have made lie about that name. */
    public String link(SharedDirectory other, String file) throws IOException {
        if (!NAME.matcher(file).matches()) {
            throw new IOException("an executor named a file that the front did not make");
        }
        String name = newName();
        Files.createLink(path.resolve(name), other.path.resolve(file));
        return name;
    }

    private static String newName() {
        byte[] bits = new byte[16];
        RANDOM.nextBytes(bits);
        return HexFormat.of().formatHex(bits);
    }

    /** It may be called again, and from several threads. */
    synchronized void remove() {
        try {
            if (Files.exists(path)) {
                MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        } catch (IOException e) {
            LOG.warning("Cannot remove " + path + ": " + e);
        }
    }
}
