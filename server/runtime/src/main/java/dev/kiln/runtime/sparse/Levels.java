package dev.kiln.runtime.sparse;

import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.SparseLevel;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;

/** Checks the arrays that a program assembles into a sparse tensor, since the sparsifier's loops trust them. */
final class Levels {
    private Levels() {}

    static void check(LongSupplier words, Machine machine) {
        long entries = 1;
        long levels = words.getAsLong();
        for (long level = 0; level < levels; level++) {
            SparseLevel kind = Objects.requireNonNull(SparseLevel.forNumber((int) words.getAsLong()));
            long size = words.getAsLong();
            if (kind == SparseLevel.SPARSE_LEVEL_DENSE) {
                entries = View.count(List.of(entries, size));
                continue;
            }
            Array coordinates = read(words, "coordinates", machine);
            long step = words.getAsLong();
            long offset = words.getAsLong();
            if (kind == SparseLevel.SPARSE_LEVEL_COMPRESSED) {
                Array positions = read(words, "positions", machine).first(entries + 1, "positions of level " + level);
                Positions.check(positions, "level " + level, coordinates.length() / step, false);
                entries = positions.index(entries);
            }
            Array used = coordinates.first(entries * step, "coordinates of level " + level);
            for (long entry = 0; entry < entries; entry++) {
                long coordinate = used.index(entry * step + offset);
                if (coordinate < 0 || coordinate >= size) {
                    throw new RunError(
                            Reason.INDEX_OUT_OF_BOUNDS,
                            "found %d as the coordinate of entry %d of level %d, whose size is %d"
                                    .formatted(coordinate, entry, level, size));
                }
            }
        }
        long values = words.getAsLong();
        if (values < entries) {
            throw new RunError(
                    Reason.INDEX_OUT_OF_BOUNDS, "has " + entries + " entries, and only " + values + " values");
        }
    }

    private static Array read(LongSupplier words, String name, Machine machine) {
        Array array = View.read(words).all(name);
        machine.hostAccess(array.address(), false);
        return array;
    }
}
