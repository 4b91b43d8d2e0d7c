package dev.kiln.bench;

/** What Kiln's kernels are measured against. */
interface Peer {
    /** The machine lacks a peer, or the peer does not work. */
    final class Missing extends Exception {
        private static final long serialVersionUID = 1;

        Missing(String reason) {
            super(reason);
        }
    }

    String name();

    /** The seconds that one turn of a row's work takes. */
    double seconds(GpuTable.Row row, Workload work, Trial trial) throws Exception;
}
