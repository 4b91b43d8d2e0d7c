package dev.kiln.runtime;

import dev.kiln.v1.Tuning;
import java.util.Optional;

/** Keeps what {@code autotune} has found, beyond this process. */
public interface Tunings {
    Tunings NONE = new Tunings() {
        @Override
        public Optional<Tuning> recall(String key) {
            return Optional.empty();
        }

        @Override
        public void remember(String key, Tuning tuning) {}
    };

    Optional<Tuning> recall(String key);

    void remember(String key, Tuning tuning);
}
