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

    /**
     * The position of the greatest word that a {@code kiln.fail} has offered, or of 0. Its bits are the inverse of the row's and then the
     * site's, so that the least row wins.
     */
    public static final int FAILED_ROW = 2;

    /** The position of the first record. */
    public static final int RECORDS = 3;

    /** How many bits of that word the site takes. */
    public static final int SITE_BITS = 24;

    /** Stands for a row that is unknown, negative, or too great for that word. */
    public static final long NO_ROW = (1L << (Long.SIZE - SITE_BITS)) - 2;

    /** The most words that one launch's records may have. */
    public static final int CAPACITY = 1 << 20;

    private KernelLog() {}

    /** What a failure's message ends with. */
    public static String describeRow(long row) {
        return row < 0 || row >= NO_ROW ? "" : " at row " + row;
    }
}
