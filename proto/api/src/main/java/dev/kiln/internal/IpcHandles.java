package dev.kiln.internal;

import java.lang.reflect.Field;

/** JCuda offers no way to the bytes of a {@code CUipcMemHandle}. */
public final class IpcHandles {
    private IpcHandles() {}

    /** The handle's own array, to read or to fill. */
    public static byte[] bytesOf(Object handle) {
        try {
            Field reserved = handle.getClass().getDeclaredField("reserved");
            reserved.setAccessible(true);
            return (byte[]) reserved.get(handle);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("CUipcMemHandle", e);
        }
    }
}
