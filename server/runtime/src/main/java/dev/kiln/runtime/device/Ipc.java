package dev.kiln.runtime.device;

import com.google.protobuf.ByteString;
import java.util.Optional;

/** A GPU's memory that other processes can open. */
public interface Ipc {
    int HANDLE_BYTES = 64;

    /** A whole allocation, as this process sees it. */
    record Block(long address, long bytes, ByteString handle) {}

    /** Zeros that share their allocation with nothing, since a handle opens all of one. */
    Block allocate(long bytes);

    void free(Block allocated);

    /** Empty if the driver refuses the handle. */
    Optional<Block> open(ByteString handle);

    void close(Block opened);
}
