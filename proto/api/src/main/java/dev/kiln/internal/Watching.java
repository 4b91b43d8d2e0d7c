package dev.kiln.internal;

import dev.kiln.v1.RunRequest;

/** What the CPU device is to do with each access of a run's kernels. Each choice takes code of its own. */
public record Watching(boolean sanitizes, boolean counts) {
    public static final Watching NONE = new Watching(false, false);

    /** For a run on a GPU of this chip, whose profile needs no other code, or for "" on the CPU device. */
    public static Watching of(RunRequest request, String chip) {
        return chip.isEmpty() ? new Watching(request.getSanitize(), request.getProfile()) : NONE;
    }

    public boolean isOn() {
        return sanitizes || counts;
    }

    /** For keys; empty for {@link #NONE}. */
    public String label() {
        return (sanitizes ? "+sanitize" : "") + (counts ? "+profile" : "");
    }
}
