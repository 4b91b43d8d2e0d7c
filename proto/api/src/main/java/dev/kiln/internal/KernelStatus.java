package dev.kiln.internal;

/** What a kernel's entry point on the CPU device returns. */
public final class KernelStatus {
    public static final int DONE = 0;

    /** Its threads wait for each other for ever. */
    public static final int STUCK = 1;

    /** This and all above it mean that an op failed: the one whose site's number is the difference. */
    public static final int FIRST_SITE = 2;

    private KernelStatus() {}
}
