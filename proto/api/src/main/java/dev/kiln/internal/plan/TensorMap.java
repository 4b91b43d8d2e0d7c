package dev.kiln.internal.plan;

import dev.kiln.internal.Reason;
import dev.kiln.v1.LaunchPlan;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** How the tensor copy engine cuts a tensor into boxes. The lists count elements, and start with the outermost dimension. */
public record TensorMap(Format format, List<Long> sizes, List<Long> strides, List<Long> box) {
    /** The size of a {@code CUtensorMap}. */
    public static final int BYTES = 128;

    public static final int MAX_RANK = 5;
    private static final int MAX_BOX = 256;

    /** All but the first are the numbers of the driver's enums. */
    public record Format(int elementBytes, int dataType, int interleave, int swizzle, int l2Promotion, int fill) {
        /** The bytes within which 16-byte pieces change places. */
        public int swizzleBytes() {
            return 16 << swizzle;
        }
    }

    /** With the values of a plan's step. */
    public static TensorMap of(LaunchPlan.TensorMap step, long[] sizes, long[] strides, long[] box) {
        return new TensorMap(
                new Format(
                        step.getElementBytes(),
                        step.getDataType(),
                        step.getInterleave(),
                        step.getSwizzle(),
                        step.getL2Promotion(),
                        step.getFill()),
                list(sizes),
                list(strides),
                list(box));
    }

    private static List<Long> list(long[] numbers) {
        return Arrays.stream(numbers).boxed().toList();
    }

    /** The driver's lists start with the innermost dimension. */
    public long[] driverSizes() {
        return innermostFirst(sizes).toArray();
    }

    /** In bytes, and without the innermost. */
    public long[] driverStrides() {
        return innermostFirst(strides)
                .skip(1)
                .map(stride -> stride * format.elementBytes)
                .toArray();
    }

    public int[] driverBox() {
        return innermostFirst(box).mapToInt(Math::toIntExact).toArray();
    }

    private static LongStream innermostFirst(List<Long> values) {
        return IntStream.range(0, values.size()).mapToLong(i -> values.get(values.size() - 1 - i));
    }

    /** Throws for what the driver would refuse with no reason given. */
    public void check(long address) {
        int rank = sizes.size();
        int unit = format.interleave == 2 ? 32 : 16;
        require(box.size() == rank, "has a box of rank " + box.size() + " for a memref of rank " + rank);
        require(rank <= MAX_RANK && rank >= (format.interleave == 0 ? 1 : 3), "cannot map a memref of rank " + rank);
        require(address % unit == 0, "needs a memref that starts at a multiple of " + unit + " bytes");
        require(
                sizes.stream().allMatch(size -> size >= 1 && size <= 1L << 32),
                "needs sizes from 1 to 2^32, but the memref's are " + sizes);
        require(
                strides.get(rank - 1) == 1
                        && strides.subList(0, rank - 1).stream()
                                .map(stride -> stride * format.elementBytes)
                                .allMatch(bytes -> bytes >= 0 && bytes < 1L << 40 && bytes % unit == 0),
                "needs rows with no gaps that start at multiples of " + unit + " bytes, but the memref's strides are "
                        + strides);
        require(
                box.stream().allMatch(size -> size >= 1 && size <= MAX_BOX),
                "needs a box of sizes from 1 to " + MAX_BOX + ", but has " + box);
        long row = box.get(rank - 1) * format.elementBytes;
        if (format.interleave == 0) {
            require(row % 16 == 0, "needs a box whose rows are multiples of 16 bytes, but they have " + row);
            int span = format.swizzleBytes();
            require(
                    format.swizzle == 0 || row <= span,
                    "has a box with rows of " + row + " bytes, but its swizzle spans " + span);
        }
    }

    private static void require(boolean holds, String predicate) {
        if (!holds) {
            throw new RunError(Reason.PROGRAM_FAILED, predicate);
        }
    }
}
