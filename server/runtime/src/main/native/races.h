#pragma once

#include <sys/mman.h>

#include <array>
#include <memory>
#include <utility>

#include "order.h"
#include "regions.h"

using Readers = std::array<Stamp, 2>;

// The accesses to some bytes that a later one could race with: the last plain write, and two of the reads and atomics since.
// The two are the farthest apart, by block, then warp, then thread, so no barrier can order both and leave out a third.
struct Cell {
    Stamp write;
    Readers others;
};

// Finds pairs of accesses that conflict and have no order.
class Races {
public:
    Races(const Launch& launch, Order& order) : launch(launch), order(order) {}

    void startLaunch(u64 number) {
        launchNumber = number;
        chunksInUse = 0;
        room = 0;
    }

    template <Kind kind>
    void check(Region& region, const Access& access, Time time) {
        if (region.shadowedIn != launchNumber) {
            region.pages.assign((region.bytes + MAX_CELL_BYTES) / PAGE_BYTES + 1, {});
            region.shadowedIn = launchNumber;
        }
        Stamp stamp = {time, static_cast<u32>(access.site), access.thread, static_cast<u32>(kind)};
        // Earlier blocks had other shared memory.
        Time oldest = region.space == Space::SHARED ? order.blockStart() : 1;
        u64 origin = region.start & -MAX_CELL_BYTES;
        // Adjacent cells mostly have the same readers, and then get the same new ones.
        Readers before = {stamp, stamp};
        Readers after = before;
        for (u64 offset = access.address - origin, end = offset + access.bytes; offset < end;) {
            u64 stop = std::min(end, (offset | (PAGE_BYTES - 1)) + 1);
            Page& page = region.pages[offset / PAGE_BYTES];
            int shift = __builtin_ctzll(offset | stop | MAX_CELL_BYTES);
            if (!page.cells || shift < page.shift) {
                refine(page, shift, std::min(PAGE_BYTES, region.start + region.bytes - origin - (offset & -PAGE_BYTES)));
            }
            for (Cell* cell = page.cells + (offset % PAGE_BYTES >> page.shift); offset < stop; offset += 1 << page.shift) {
                const Stamp* other = nullptr;
                if (cell->write.time >= oldest && !order.precedes(cell->write, stamp.thread)) {
                    other = &cell->write;
                } else if (kind == Kind::READ && memcmp(&cell->others, &before, sizeof before) == 0) {
                    cell->others = after;
                } else {
                    before = cell->others;
                    other = update<kind>(*cell, stamp, oldest);
                    after = cell->others;
                }
                if (other && finding.rank < Rank::RACE) {
                    fail(region, origin + offset, access, kind, *other);
                }
                cell++;
            }
        }
    }

private:
    static constexpr u64 PAGE_BYTES = 4096;
    static constexpr u64 MAX_CELL_BYTES = 64;
    static constexpr u64 HUGE_PAGE_BYTES = 2 << 20;
    static constexpr u64 CHUNK_CELLS = 4 * HUGE_PAGE_BYTES / sizeof(Cell);

    static bool conflict(Kind a, Kind b) { return (writes(a) || writes(b)) && !(isAtomic(a) && isAtomic(b)); }

    // Returns the read or the atomic that this access races with, if any.
    template <Kind kind>
    const Stamp* update(Cell& cell, Stamp stamp, Time oldest) {
        for (const Stamp& other : cell.others) {
            if (other.time >= oldest && conflict(kind, other.kind()) && !order.precedes(other, stamp.thread)) {
                return &other;
            }
        }
        if (writes(kind) && !isAtomic(kind)) {
            cell = {stamp, {}};
            return nullptr;
        }
        for (Stamp& other : cell.others) {
            if (other.time < oldest || (other.kind() == kind && order.plainlyPrecedes(other, stamp.thread))) {
                other = stamp;
                return nullptr;
            }
        }
        auto [first, second] = cell.others;
        if ((first.kind() != kind && second.kind() != kind) || distance(first, stamp) >= distance(first, second)) {
            cell.others[1] = stamp;
        }
        return nullptr;
    }

    int distance(Stamp a, Stamp b) const {
        if (std::min(a.time, b.time) < order.blockStart()) {
            return 3;
        }
        return (a.thread / WARP != b.thread / WARP) + (a.thread != b.thread);
    }

    // A page's cells are as wide as its narrowest access allows, so wide accesses take less time and memory.
    [[gnu::noinline]] void refine(Page& page, int shift, u64 bytes) {
        u64 count = ((bytes - 1) >> shift) + 1;
        Cell* cells = allocate(count);
        if (page.cells) {
            for (u64 i = 0; i < count; i++) {
                cells[i] = page.cells[i >> (page.shift - shift)];
            }
        } else {
            std::fill_n(cells, count, Cell{});
        }
        page = {cells, shift};
    }

    Cell* allocate(u64 count) {
        if (count > room) {
            if (chunksInUse == chunks.size()) {
                chunks.emplace_back();
                chunks.back().reset(new Cell[CHUNK_CELLS]);
                // Faults on small pages would take longer than the checks. A small launch needs only the first chunk's start.
                if (chunksInUse > 0) {
                    madvise(reinterpret_cast<void*>(reinterpret_cast<u64>(chunks.back().get()) & -PAGE_BYTES),
                            CHUNK_CELLS * sizeof(Cell), MADV_HUGEPAGE);
                }
            }
            next = chunks[chunksInUse++].get();
            room = CHUNK_CELLS;
        }
        room -= count;
        return std::exchange(next, next + count);
    }

    [[gnu::noinline]] void fail(const Region& region, u64 address, const Access& access, Kind kind, Stamp other) {
        u64 block = order.blockOf(other);
        bool itself = block == launch.block && other.thread == access.thread && !isAsync(other.kind());
        Text rival = itself ? format("another iteration of the parallel loop") : launch.name(other.thread, block);
        Text text = format("has a data race in %s memory: %s %s %s, which %s %s, and %s",
                           region.space == Space::SHARED ? "shared" : "global", *launch.name(access.thread), verb(kind),
                           *region.place(address, access.element), *rival, verb(other.kind()),
                           isAsync(other.kind()) ? "nothing orders its end before this access" : "nothing orders the two");
        suspect(Rank::RACE, {access.site, text}, {other.site, format("%s %s it here", *rival, verb(other.kind()))},
                region.origin());
    }

    const Launch& launch;
    Order& order;
    u64 launchNumber = 0;
    std::vector<std::unique_ptr<Cell[]>> chunks;
    size_t chunksInUse = 0;
    Cell* next = nullptr;
    u64 room = 0;
};
