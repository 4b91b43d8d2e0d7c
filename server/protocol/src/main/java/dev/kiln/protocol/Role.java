package dev.kiln.protocol;

import java.util.Locale;

/** The kinds of child. A child's arguments are its role, the socket to call, libdevice's path and its confinement. */
public enum Role {
    COMPILER,
    EXECUTOR;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
