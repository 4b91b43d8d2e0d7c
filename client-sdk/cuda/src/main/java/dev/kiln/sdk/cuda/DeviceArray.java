package dev.kiln.sdk.cuda;

import static java.util.Objects.requireNonNull;

import dev.kiln.internal.plan.PlanValue;
import dev.kiln.sdk.Type;
import java.util.Arrays;
import java.util.List;
import jcuda.driver.CUdeviceptr;

/** Describes an array in device memory, to pass for a memref or a tensor. It owns nothing. */
public final class DeviceArray {
    private final CUdeviceptr pointer;
    private final Type elementType;
    private final List<Long> shape;
    private final List<Long> strides;

    DeviceArray(CUdeviceptr pointer, Type elementType, List<Long> shape, List<Long> strides) {
        this.pointer = requireNonNull(pointer, "pointer");
        this.elementType = requireNonNull(elementType, "elementType");
        this.shape = shape;
        this.strides = strides;
    }

    /** A row-major array with no gaps, whose first element is at {@code pointer}. */
    public static DeviceArray of(CUdeviceptr pointer, Type elementType, long... shape) {
        if (Arrays.stream(shape).anyMatch(size -> size < 0)) {
            throw new IllegalArgumentException("a size cannot be negative, but the shape is " + Arrays.toString(shape));
        }
        List<Long> sizes = Arrays.stream(shape).boxed().toList();
        return new DeviceArray(
                pointer, elementType, sizes, PlanValue.Buffer.rowMajor(0, sizes).strides());
    }

    /** The same for an address that another library has given. */
    public static DeviceArray of(long address, Type elementType, long... shape) {
        return of(Driver.pointer(address), elementType, shape);
    }

    /** The same with so many elements between neighbours along each dimension, for a memref whose type allows that. */
    public DeviceArray withStrides(long... strides) {
        if (strides.length != shape.size()) {
            throw new IllegalArgumentException(this + " needs " + shape.size() + " strides, not " + strides.length);
        }
        return new DeviceArray(
                pointer, elementType, shape, Arrays.stream(strides).boxed().toList());
    }

    /** To the first element. */
    public CUdeviceptr pointer() {
        return pointer;
    }

    /** Of the first element. */
    public long address() {
        return Driver.address(pointer);
    }

    public Type elementType() {
        return elementType;
    }

    /** The size along each dimension. */
    public List<Long> shape() {
        return shape;
    }

    /** In elements. */
    public List<Long> strides() {
        return strides;
    }

    /** The type and the shape: {@code f32[2, 3]}. */
    @Override
    public String toString() {
        return elementType.toString() + shape;
    }
}
