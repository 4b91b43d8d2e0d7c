package dev.kiln.runtime;

import dev.kiln.runtime.device.CHeap;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Mappings;
import java.lang.foreign.MemorySegment;

/** Where the bytes of a workspace's buffer are. Every range must lie within it. */
sealed interface Place {
    void write(long offset, MemorySegment from);

    void read(long offset, MemorySegment to);

    /** Gives up the memory. */
    void release();

    /** Memory that the device's kernels can use where it is. */
    sealed interface OnDevice extends Place {
        /** Of the first byte. The device's side is the true one afterwards. */
        long address();
    }

    /** Memory that no other process sees. Programs know only host addresses, so it has some, but they get pages only if host code touches it. */
    record Own(Device device, Buffer buffer, boolean mapped) implements OnDevice {
        /** With no contents. It gets its twin when that is first needed, and lies {@code skew} bytes past a multiple of the alignment. */
        static Own reserve(Device device, long bytes, long skew) {
            // One byte more, since the address just past a buffer counts as its own.
            boolean mapped = !Mappings.areScarce();
            long start = bytes > Memory.MAX_BYTES
                    ? 0
                    : mapped ? Mappings.mapSparse(skew + bytes + 1) : CHeap.allocate(skew + bytes);
            if (start == 0) {
                throw Memory.noRoom(bytes);
            }
            return new Own(device, new Buffer(start + skew, bytes, Buffer.Origin.RESIDENT), mapped);
        }

        /** Writes to the side that has the rest of the data. */
        @Override
        public void write(long offset, MemorySegment from) {
            if (buffer.deviceIsCurrent) {
                device.upload(address() + offset, from);
            } else {
                buffer.onHost().asSlice(offset).copyFrom(from);
            }
        }

        @Override
        public void read(long offset, MemorySegment to) {
            if (buffer.hostIsCurrent) {
                to.copyFrom(buffer.onHost().asSlice(offset, to.byteSize()));
            } else {
                device.download(to, buffer.onDevice(device) + offset);
            }
        }

        @Override
        public long address() {
            if (!buffer.deviceIsCurrent) {
                device.upload(buffer.onDevice(device), buffer.onHost());
                buffer.deviceIsCurrent = true;
            }
            buffer.hostIsCurrent = false;
            return buffer.onDevice(device);
        }

        @Override
        public void release() {
            long skew = buffer.start % Device.ALIGNMENT;
            if (mapped) {
                Mappings.unmap(buffer.start - skew, skew + buffer.bytes + 1);
            } else {
                CHeap.free(buffer.start - skew);
            }
            buffer.release(device);
        }
    }

    /** The device's memory, which another process sees too. */
    record Shared(Device device, long address, Runnable giveUp) implements OnDevice {
        @Override
        public void write(long offset, MemorySegment from) {
            device.upload(address + offset, from);
            device.synchronize();
        }

        @Override
        public void read(long offset, MemorySegment to) {
            device.download(to, address + offset);
        }

        @Override
        public void release() {
            giveUp.run();
        }
    }

    /** A file's pages in a GPU's workspace. Kernels get a copy. */
    record OnHost(MemorySegment pages, Runnable giveUp) implements Place {
        @Override
        public void write(long offset, MemorySegment from) {
            pages.asSlice(offset).copyFrom(from);
        }

        @Override
        public void read(long offset, MemorySegment to) {
            to.copyFrom(pages.asSlice(offset, to.byteSize()));
        }

        @Override
        public void release() {
            giveUp.run();
        }
    }

    /** Returns once another process would see the copy. The ranges must not overlap. */
    static void copy(Device device, Place to, long toOffset, Place from, long fromOffset, long bytes) {
        if (bytes == 0) {
            return;
        }
        if (from instanceof OnHost host) {
            to.write(toOffset, host.pages.asSlice(fromOffset, bytes));
        } else if (to instanceof OnHost host) {
            from.read(fromOffset, host.pages.asSlice(toOffset, bytes));
        } else {
            device.copy(
                    ((OnDevice) to).address() + toOffset,
                    ((OnDevice) from).address() + fromOffset,
                    bytes,
                    Device.MAIN_STREAM);
            if (to instanceof Shared) {
                device.synchronize();
            }
        }
    }
}
