package dev.kiln.runtime;

import com.google.protobuf.ByteString;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Ipc;
import dev.kiln.runtime.device.Pool;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** The memory of a workspace's buffer, which its slices and its loans share. It lives until the last of them lets go. */
public final class Storage {
    final Device device;
    final long bytes;
    final boolean readOnly;
    Place place;
    private ByteString ipcHandle = ByteString.EMPTY;
    private int holders;

    private Storage(Device device, long bytes, boolean readOnly, Place place) {
        this.device = device;
        this.bytes = bytes;
        this.readOnly = readOnly;
        this.place = place;
    }

    static Storage zeros(Device device, long bytes) {
        Place.Own own = Place.Own.reserve(device, bytes, 0);
        try {
            device.zero(own.address(), bytes);
        } catch (RunError e) {
            own.release();
            throw e;
        }
        return new Storage(device, bytes, false, own);
    }

    static Storage mapped(Device device, MemorySegment pages, Runnable unmap) {
        return new Storage(device, pages.byteSize(), pages.isReadOnly(), inPages(device, pages, unmap));
    }

    private static Place inPages(Device device, MemorySegment pages, Runnable unmap) {
        return device.ipc().isEmpty()
                ? new Place.Shared(device, pages.address(), unmap)
                : new Place.OnHost(pages, unmap);
    }

    /** Empty if the driver refuses the handle. */
    static Optional<Storage> opened(Device device, ByteString handle, boolean readOnly) {
        Ipc ipc = ipcOf(device);
        return Optional.of(handle)
                .filter(given -> given.size() == Ipc.HANDLE_BYTES)
                .flatMap(ipc::open)
                .map(block -> new Storage(
                        device,
                        block.bytes(),
                        readOnly,
                        new Place.Shared(device, block.address(), () -> ipc.close(block))));
    }

    private static Ipc ipcOf(Device device) {
        return device.ipc()
                .orElseThrow(() -> new RunError(
                        Reason.INVALID_REQUEST,
                        "needs a workspace on a GPU; on the CPU device, allocate_shared does the same"));
    }

    public long bytes() {
        return bytes;
    }

    /** Whether no other process sees it. */
    public boolean isPrivate() {
        return place instanceof Place.Own;
    }

    /** Whether it is a GPU's, and this process has allocated it. */
    public boolean canExport() {
        return device.ipc().isPresent() && (isPrivate() || !ipcHandle.isEmpty());
    }

    /** The handle by which another process can open it. The first call moves it to an allocation of its own. */
    public ByteString export() {
        if (ipcHandle.isEmpty()) {
            Ipc ipc = ipcOf(device);
            if (!isPrivate()) {
                throw new RunError(
                        Reason.INVALID_REQUEST,
                        "needs a buffer that this workspace has allocated on the GPU; copy it to one");
            }
            Ipc.Block block = ipc.allocate(bytes);
            moveTo(new Place.Shared(device, block.address(), () -> ipc.free(block)));
            ipcHandle = block.handle();
        }
        return ipcHandle;
    }

    /** Moves it into a file's pages. */
    public void moveTo(MemorySegment pages, Runnable unmap) {
        moveTo(inPages(device, pages, unmap));
    }

    private void moveTo(Place target) {
        Place.copy(device, target, 0, place, 0, bytes);
        release(place);
        place = target;
    }

    public void hold() {
        holders++;
    }

    public void letGo() {
        if (--holders == 0) {
            release(place);
        }
    }

    private void release(Place old) {
        old.release();
        if (bytes > Pool.MAX_SMALL_BYTES) {
            // Whoever frees a large buffer may want its room for another workspace.
            device.trim();
        }
    }
}
