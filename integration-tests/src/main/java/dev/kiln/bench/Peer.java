package dev.kiln.bench;

/** What Kiln's kernels are measured against. */
interface Peer {
    /** The machine lacks a peer. */
    final class Missing extends Exception {
        private static final long serialVersionUID = 1;

        Missing(String reason) {
            super(reason);
        }
    }

    String name();

    /** The seconds that one turn of the work takes. Throws {@link AssertionError} if the peer's result is wrong. */
    double seconds(Workload work, Trial trial) throws Exception;
}
