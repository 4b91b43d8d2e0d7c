package dev.kiln.conformance;

import static dev.kiln.conformance.Kiln.fails;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import io.grpc.Status;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Slices, copies, memory that the client maps, and loans between workspaces. */
class SharingTest extends OnEachDevice {
    private static final Program ADD = mlir("""
        func.func @main(%x: memref<?xi32>, %y: memref<?xi32>) {
          linalg.add ins(%x, %y : memref<?xi32>, memref<?xi32>) outs(%y : memref<?xi32>)
          return
        }""");

    /** The host writes, and then a kernel. */
    private static final Program MARK_AND_DOUBLE = mlir("""
        func.func @main(%y: memref<?xi32>, %mark: i32) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          memref.store %mark, %y[%c0] : memref<?xi32>
          linalg.add ins(%y, %y : memref<?xi32>, memref<?xi32>) outs(%y : memref<?xi32>)
          memref.store %mark, %y[%c1] : memref<?xi32>
          return
        }""");

    private int[] numbers(int count) {
        return random.ints(count, -1000, 1000).toArray();
    }

    private static int[] read(DeviceBuffer buffer) {
        return buffer.download().toIntArray();
    }

    private static int[] mapped(DeviceBuffer buffer) {
        return Tensor.ofBytes(i32, buffer.memory()).toIntArray();
    }

    private Workspace openSharing() {
        assumeTrue(Kiln.CLIENT.capabilities().getSharesMemory(), "the server shares no memory");
        return Kiln.CLIENT.open(device);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void slices_atAnyElement_areRunOnInPlace(boolean shared) {
        try (Workspace workspace = shared ? openSharing() : Kiln.CLIENT.open(device)) {
            int[] expected = numbers(1000);
            DeviceBuffer all = shared ? workspace.allocateShared(i32, 10, 100) : workspace.allocate(i32, 10, 100);
            all.upload(Tensor.of(expected).withShape(10, 100));
            for (int round = 0; round < 24; round++) {
                int count = random.nextInt(2, 200);
                int from = random.nextInt(300) & (round % 2 == 0 ? ~3 : ~0);
                int to = 500 + (random.nextInt(300) & (round % 3 == 0 ? ~3 : ~0));
                try (DeviceBuffer x = all.slice(from, count);
                        DeviceBuffer half = all.slice(500, 500)) {
                    DeviceBuffer y = half.slice(to - 500, count);
                    workspace.run(ADD, x, y);
                    workspace.run(MARK_AND_DOUBLE, x, Tensor.scalar(i32, round));
                    for (int i = 0; i < count; i++) {
                        expected[to + i] += expected[from + i];
                        expected[from + i] = i == 0 ? 2 * round : i == 1 ? round : 2 * expected[from + i];
                    }
                    assertThat(read(y)).isEqualTo(Arrays.copyOfRange(expected, to, to + count));
                }
                assertThat(shared ? mapped(all) : read(all)).isEqualTo(expected);
            }
        }
    }

    @Test
    void slice_ofWhatHostCodeWroteLast_hasThoseValues() {
        try (Workspace workspace = Kiln.CLIENT.open(device)) {
            DeviceBuffer all = workspace.upload(Tensor.of(new int[] {1, 2, 3, 4, 5, 6, 7, 8}));
            workspace.run(MARK_AND_DOUBLE, all, Tensor.scalar(i32, 50));
            workspace.run(ADD, all.slice(0, 4), all.slice(4, 4));
            all.slice(0, 2).copyFrom(all.slice(6, 2));

            assertThat(read(all)).containsExactly(20, 24, 6, 8, 110, 62, 20, 24);
        }
    }

    @Test
    void slices_misused_areRefusedAndChangeNothing() {
        try (Workspace workspace = Kiln.CLIENT.open(device)) {
            int[] values = numbers(16);
            DeviceBuffer all = workspace.upload(Tensor.of(values));
            DeviceBuffer first = all.slice(0, 8);

            refused("INDEX_OUT_OF_BOUNDS", () -> all.slice(9, 8), "8 elements from element 9", "16");
            refused("INDEX_OUT_OF_BOUNDS", () -> first.slice(-1, 1));
            refused(
                    "ARGUMENT_MISMATCH",
                    () -> workspace.run(ADD, first, all.slice(7, 8)),
                    "arguments[1]",
                    "overlaps argument 0");
            refused("ARGUMENT_MISMATCH", () -> first.copyFrom(all.slice(4, 8)), "overlap");
            refused("ARGUMENT_MISMATCH", () -> first.copyFrom(workspace.allocate(f32, 8)), "f32[8]", "i32[8]");
            assertThat(read(all)).isEqualTo(values);
            assertThat(read(all.slice(16, 0))).isEmpty();
            all.close();
            fails(Status.Code.NOT_FOUND, "BUFFER_NOT_FOUND", first::download);
        }
    }

    @Test
    void sharedBuffer_writtenByTheClient_isSeenByEachLaterCommand() {
        try (Workspace workspace = openSharing()) {
            DeviceBuffer shared = workspace.allocateShared(i32, 5000);
            DeviceBuffer kept = workspace.allocate(i32, 5000);
            assertThat(mapped(shared)).containsOnly(0);
            int[] first = numbers(5000);
            int[] second = numbers(5000);

            shared.memory().asIntBuffer().put(first);
            kept.copyFrom(shared);
            shared.memory().asIntBuffer().put(second);
            workspace.run(ADD, shared, kept);
            shared.copyFrom(kept);

            int[] sums = IntStream.range(0, 5000).map(i -> first[i] + second[i]).toArray();
            assertThat(mapped(shared)).isEqualTo(sums);
            assertThat(mapped(shared.slice(4001, 7))).isEqualTo(Arrays.copyOfRange(sums, 4001, 4008));
            assertThat(mapped(workspace.allocateShared(i32, 0))).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void loan_ofASlice_isReadButNotWrittenAndOutlivesItsFree(boolean shared) {
        try (Workspace lender = openSharing();
                Workspace borrower = Kiln.CLIENT.open(lender.device().getName())) {
            int[] values = numbers(100);
            DeviceBuffer all = shared ? lender.allocateShared(i32, 100) : lender.allocate(i32, 100);
            DeviceBuffer part = all.slice(13, 50);
            String loan = part.lend();
            DeviceBuffer borrowed = borrower.borrow(loan);
            DeviceBuffer sums = borrower.allocate(i32, 50);
            all.upload(Tensor.of(values));
            borrower.run(ADD, borrowed, sums);
            lender.run(ADD, part, part);

            fails(
                    Status.Code.FAILED_PRECONDITION,
                    "BUFFER_READ_ONLY",
                    () -> borrower.run(ADD, sums, borrowed),
                    "arguments[1]");
            fails(
                    Status.Code.FAILED_PRECONDITION,
                    "BUFFER_READ_ONLY",
                    () -> borrowed.slice(1, 1).upload(Tensor.of(new int[1])));
            fails(Status.Code.FAILED_PRECONDITION, "BUFFER_READ_ONLY", () -> borrowed.copyFrom(sums));
            refused("INVALID_REQUEST", borrowed::lend, "only its owner");
            all.close();
            lender.upload(Tensor.of(numbers(100)));
            fails(Status.Code.NOT_FOUND, "BUFFER_NOT_FOUND", () -> borrower.borrow(loan));
            borrower.run(ADD, borrowed, sums);
            assertThat(read(sums))
                    .isEqualTo(Arrays.stream(values, 13, 63)
                            .map(value -> 3 * value)
                            .toArray());
        }
    }

    @Test
    void lender_thatEnds_takesOnlyThoseThatStillBorrow() {
        try (Workspace returned = openSharing();
                Workspace holding = Kiln.CLIENT.open(returned.device().getName())) {
            DeviceBuffer borrowed;
            try (Workspace lender = Kiln.CLIENT.open(returned.device().getName())) {
                String loan = lender.upload(Tensor.of(numbers(10))).lend();
                returned.borrow(loan).close();
                borrowed = holding.borrow(loan);
            }

            fails(Status.Code.ABORTED, "WORKSPACE_LOST", borrowed::download, "had borrowed from it");
            assertThat(read(returned.allocate(i32, 2))).containsExactly(0, 0);
        }
    }
}
