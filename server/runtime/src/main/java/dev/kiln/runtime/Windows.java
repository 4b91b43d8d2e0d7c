package dev.kiln.runtime;

import static java.util.Objects.requireNonNull;

import dev.kiln.runtime.device.Device;
import dev.kiln.v1.RunCost;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Shows a workspace's buffers to one run. A private buffer is shown as it is. A slice, or memory that others see, gets host
 * addresses for the run, so that what host code does to it is in its storage afterwards, and the sanitizer knows its bounds.
 */
final class Windows implements AutoCloseable {
    /** Generated code takes a run's arguments to start at a multiple of this. Other slices are copied for the run. */
    private static final int ARGUMENT_ALIGNMENT = 16;

    private record Window(Place.Own place, boolean copied) {}

    private final Device device;
    private final Map<Resident, Window> open = new LinkedHashMap<>();
    private long bytesToDevice;
    private long bytesFromDevice;

    Windows(Device device) {
        this.device = device;
    }

    Buffer on(Resident resident) {
        if (resident.storage().place instanceof Place.Own own && resident.bytes() == resident.storage().bytes) {
            return own.buffer();
        }
        if (!open.containsKey(resident)) {
            add(resident);
        }
        return requireNonNull(open.get(resident)).place.buffer();
    }

    private void add(Resident resident) {
        Place source = resident.storage().place;
        if (source instanceof Place.OnDevice there
                && (there.address() + resident.offset()) % ARGUMENT_ALIGNMENT == 0
                && resident.bytes() > 0) {
            long address = there.address() + resident.offset();
            Place.Own place = Place.Own.reserve(device, resident.bytes(), address % Device.ALIGNMENT);
            place.buffer().borrowTwin(address);
            open.put(resident, new Window(place, false));
        } else {
            Place.Own place = Place.Own.reserve(device, resident.bytes(), 0);
            open.put(resident, new Window(place, true));
            Place.copy(device, place, 0, source, resident.offset(), resident.bytes());
            bytesToDevice += source instanceof Place.OnHost ? resident.bytes() : 0;
        }
    }

    /** Puts what the run has written so far where it belongs. */
    void writeBack() {
        open.forEach((resident, window) -> {
            Buffer buffer = window.place.buffer();
            Place target = resident.storage().place;
            if (buffer.writes > 0 && !resident.isReadOnly()) {
                buffer.writes = 0;
                var _ = window.place.address();
                if (window.copied) {
                    Place.copy(device, target, resident.offset(), window.place, 0, resident.bytes());
                    bytesFromDevice += target instanceof Place.OnHost ? resident.bytes() : 0;
                } else if (target instanceof Place.Shared) {
                    device.synchronize();
                }
            }
        });
    }

    RunCost.Builder addTransfers(RunCost.Builder cost) {
        return cost.setBytesToDevice(cost.getBytesToDevice() + bytesToDevice)
                .setBytesFromDevice(cost.getBytesFromDevice() + bytesFromDevice);
    }

    @Override
    public void close() {
        open.values().forEach(window -> window.place.release());
    }
}
