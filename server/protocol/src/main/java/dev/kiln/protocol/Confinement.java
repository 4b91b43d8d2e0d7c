package dev.kiln.protocol;

/** How far children are confined. */
public enum Confinement {
    /** As far as the kernel can. */
    AUTO,
    /** Fully, or they do not start. */
    REQUIRED,
    OFF
}
