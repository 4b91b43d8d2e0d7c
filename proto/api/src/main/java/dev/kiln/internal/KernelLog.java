package dev.kiln.internal;

/**
 * The words of device memory in which kernels leave what they print, and their failed assertions. A record is a site's
 * number and then a word for each conversion of that site's format.
 */
public final class KernelLog {
    /** The position of the count of words that records have asked for, which may be more than there are. */
    public static final int USED = 0;

    /** The position of one more than the site of a failed assertion, or of 0. */
    public static final int FAILED = 1;

    /** The position of the first record. */
    public static final int RECORDS = 2;

    /** The most words that one launch's records may have. */
    public static final int CAPACITY = 1 << 20;

    private KernelLog() {}
}
