package dev.kiln.app.auth;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jboss.logging.Logger;

/** Keeps up with {@code kiln.tokens-file}, so that a token can be added or revoked without a restart. */
final class TokensFile {
    private static final Logger LOG = Logger.getLogger(TokensFile.class);
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private final Path file;
    private volatile Tokens tokens;

    TokensFile(Path file) throws IOException {
        this.file = file;
        tokens = Tokens.read(file);
        if (tokens.isEmpty()) {
            throw new IOException("it has no token");
        }
        Thread.ofVirtual().name("tokens").start(this::follow);
    }

    Optional<Identity> find(String token) {
        return tokens.find(token);
    }

    /** Reading is as cheap as watching, and also sees Kubernetes swap a link. A bad edit locks nobody out. */
    private void follow() {
        String reported = "";
        boolean wasEmpty = false;
        while (true) {
            LockSupport.parkNanos(PERIOD.toNanos());
            try {
                Tokens read = Tokens.read(file);
                // A file is empty for a moment while it is saved.
                if (!read.isEmpty() || wasEmpty) {
                    tokens = read;
                }
                wasEmpty = read.isEmpty();
                reported = "";
            } catch (IOException e) {
                if (!reported.equals(e.toString())) {
                    reported = e.toString();
                    LOG.errorf("kiln.tokens-file cannot be read, so the earlier tokens stay: %s", e.getMessage());
                }
            }
        }
    }
}
