package dev.kiln.runtime;

import java.util.Optional;
import dev.kiln.v1.Tuning;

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
