#pragma once

#include <algorithm>

#include "table.h"

// The bytes that Hopper's engines touch, as cpu_hopper.ll moves them.

// A swizzle keeps this many bytes together.
constexpr u64 SWIZZLED_BYTES = 16;

inline u64 swizzle(u64 address, u64 span) { return address ^ (address >> 3 & (span - SWIZZLED_BYTES)); }

// As CpuTensorMaps writes it, innermost first.
struct TensorMap {
    static constexpr int RANK = 5;
    static constexpr u32 TILE_ALIGNMENT = 128;

    u64 tensor;
    int64_t sizes[RANK];
    int64_t strides[RANK];
    u32 box[RANK];
    u32 element;
    u32 span;

    // Calls action(shared, global, bytes) for each 16 bytes of the box in shared memory, with the part of them that lies inside
    // the tensor.
    template <class Action>
    void forEachPiece(u64 tile, const int32_t* corner, Action action) const {
        u64 rows = static_cast<u64>(box[1]) * box[2] * box[3] * box[4];
        for (u64 row = 0; row < rows; row++) {
            u64 start = tensor;
            bool inside = true;
            u64 rest = row;
            for (int i = 1; i < RANK; i++) {
                int64_t position = corner[i] + static_cast<int64_t>(rest % box[i]);
                rest /= box[i];
                inside &= position >= 0 && position < sizes[i];
                start += position * strides[i];
            }
            int64_t step = SWIZZLED_BYTES / element;
            for (int64_t column = 0; column < box[0]; column += step) {
                int64_t from = std::max<int64_t>(corner[0] + column, 0);
                int64_t to = std::min(corner[0] + column + step, sizes[0]);
                action(swizzle(tile + (row * box[0] + column) * element, span), start + from * element,
                       inside && from < to ? (to - from) * element : 0);
            }
        }
    }
};

// Calls action(address) for each 16 bytes of a factor of wgmma. It has `rows` rows of 32 bytes, and with `across` lies transposed.
template <class Action>
void forEachPieceOfFactor(u64 start, u64 descriptor, bool across, u64 rows, u64 element, Action action) {
    u64 mode = descriptor >> 62;
    u64 span = mode == 0 ? SWIZZLED_BYTES : 256 >> mode;
    u64 betweenSpans = descriptor >> 12 & 0x3FFF0;
    u64 betweenEights = descriptor >> 28 & 0x3FFF0;
    if (mode == 0 && across) {
        std::swap(betweenSpans, betweenEights);
    }
    u64 lines = across ? 32 / element : rows;
    u64 lineBytes = across ? rows * element : 32;
    for (u64 line = 0; line < lines; line++) {
        for (u64 byte = 0; byte < lineBytes; byte += SWIZZLED_BYTES) {
            action(swizzle(start + byte / span * betweenSpans + line / 8 * betweenEights + line % 8 * span + byte % span, span));
        }
    }
}
