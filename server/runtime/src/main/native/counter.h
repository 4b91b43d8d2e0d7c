#pragma once

#include <algorithm>

#include "launch.h"

// What one launch has done, as a KernelProfile defines it. Watcher.java reads these.
struct Counts {
    u64 used;
    u64 moved;
    u64 distinct;
    u64 sharedAccesses;
    u64 conflicts;
    u64 tensorCoreOps;
    u64 scalarOps;
    // The op that moved the most bytes in vain, and the one with the most conflicts.
    struct Worst {
        int64_t site;
        int64_t amount;
    } mostWasteful, mostConflicted;
};

// Counts what a GPU's warps would do.
//
// Lanes run one after another here, so their accesses are gathered into the instructions that a GPU would issue: those of
// one op, in the same iteration of each loop around it, and under the same calls. The compiler sums that up in a key.
class Counter {
public:
    Counts counts = {};

    Counter(const Launch& launch, u32 sites) : launch(launch), bySite(sites) {}

    void startLaunch() {
        counts = {};
        std::fill(bySite.begin(), bySite.end(), Losses{});
        sectors[0].clear();
        sectors[1].clear();
        for (u32 warp = 0; warp < launch.warps(); warp++) {
            warps[warp].lanes = launch.lanes(warp);
        }
    }

    void endBlock() {
        for (u32 warp = 0; warp < launch.warps(); warp++) {
            issueAll(warps[warp]);
        }
    }

    void endLaunch() {
        counts.mostWasteful = worst(&Losses::bytes);
        counts.mostConflicted = worst(&Losses::conflicts);
    }

    void add(const Access& access, Kind kind, bool shared, u64 key) {
        Warp& warp = warps[access.thread / WARP];
        u32 lane = access.thread % WARP;
        Instruction& instruction = find(warp, key * 2 + shared, lane);
        if (instruction.lanes == 0) {
            instruction = {instruction.key, 0, 0, access.site, access.piece, kind, shared};
            warp.unissued++;
        }
        instruction.lanes |= 1u << lane;
        warp.parts.push_back({access.address, static_cast<u32>(access.bytes), instruction.last, lane});
        instruction.last = warp.parts.size();
        if (instruction.lanes == warp.lanes) {
            issue(warp, instruction);
            if (warp.unissued == 0) {
                forget(warp);
            }
        }
    }

    // The thread waits for the lanes of a mask. Once a whole warp does, no lane can add to an earlier instruction.
    void converge(u32 thread, u32 mask) {
        Warp& warp = warps[thread / WARP];
        if ((mask & warp.lanes) == warp.lanes && (warp.converged |= 1u << thread % WARP) == warp.lanes) {
            issueAll(warp);
        }
    }

    // Global memory that a copy engine moves. `last` is the sector that the same copy touched before.
    void addCopied(u64 address, u64 bytes, Kind kind, u64& last) {
        counts.used += bytes;
        for (u64 sector = address / SECTOR; bytes > 0 && sector <= (address + bytes - 1) / SECTOR; sector++) {
            if (sector != last) {
                move(last = sector, kind);
            }
        }
    }

private:
    static constexpr u64 SECTOR = 32;
    static constexpr u32 BANKS = 32;
    static constexpr u32 BANK_BYTES = 4;

    // One lane's part in an instruction. Each has the position, from 1, of the one before.
    struct Part {
        u64 address;
        u32 bytes;
        u32 previous;
        u32 lane;
    };

    // It has no lanes once it is issued.
    struct Instruction {
        u64 key;
        u32 lanes;
        u32 last;
        Site site;
        u32 piece;
        Kind kind;
        bool shared;
    };

    struct Warp {
        u32 lanes = 0;
        u32 converged = 0;
        u32 unissued = 0;
        u32 next = 0;
        std::vector<Instruction> instructions;
        std::vector<Part> parts;
        // Positions from 1.
        Table<u32> byKey;
    };

    struct Losses {
        int64_t bytes;
        int64_t conflicts;
    };

    Instruction& find(Warp& warp, u64 key, u32 lane) {
        // Most lanes do just what the one before did.
        u32 position = warp.next < warp.instructions.size() ? warp.next : 0;
        if (position >= warp.instructions.size() || warp.instructions[position].key != key) {
            u32& known = warp.byKey[key];
            if (known == 0) {
                warp.instructions.push_back({key, 0, 0, NO_SITE, 0, Kind::READ, false});
                known = warp.instructions.size();
            }
            position = known - 1;
        }
        warp.next = position + 1;
        Instruction& instruction = warp.instructions[position];
        // A key repeats only in a loop that has several entries.
        if (instruction.lanes >> lane & 1) {
            issue(warp, instruction);
        }
        return instruction;
    }

    void issueAll(Warp& warp) {
        for (Instruction& instruction : warp.instructions) {
            if (instruction.lanes) {
                issue(warp, instruction);
            }
        }
        forget(warp);
        warp.converged = 0;
    }

    static void forget(Warp& warp) {
        warp.instructions.clear();
        warp.parts.clear();
        warp.byKey.clear();
    }

    // An access that is wider than its piece takes several instructions.
    [[gnu::noinline]] void issue(Warp& warp, Instruction& instruction) {
        u64 used = 0;
        u64 moved = counts.moved;
        for (u64 offset = 0;; offset += instruction.piece) {
            u64 addresses[WARP];
            u32 active = 0;
            for (u32 position = instruction.last; position; position = warp.parts[position - 1].previous) {
                const Part& part = warp.parts[position - 1];
                if (offset < part.bytes) {
                    addresses[part.lane] = part.address + offset;
                    active |= 1u << part.lane;
                    used += offset == 0 ? part.bytes : 0;
                }
            }
            if (active == 0) {
                break;
            }
            if (instruction.shared) {
                u64 extra = conflicts(addresses, active, std::max(instruction.piece, BANK_BYTES));
                counts.sharedAccesses++;
                counts.conflicts += extra;
                bySite[instruction.site].conflicts += extra;
            } else {
                moveSectors(addresses, active, instruction.kind);
            }
        }
        if (!instruction.shared) {
            counts.used += used;
            bySite[instruction.site].bytes += counts.moved - moved - used;
        }
        instruction.lanes = 0;
        warp.unissued--;
    }

    void moveSectors(const u64* addresses, u32 active, Kind kind) {
        u64 touched[WARP];
        u32 count = 0;
        u64 highest = 0;
        for (; active; active &= active - 1) {
            u64 sector = addresses[__builtin_ctz(active)] / SECTOR;
            if (sector > highest || (sector < highest && std::find(touched, touched + count, sector) == touched + count)) {
                touched[count++] = sector;
                highest = std::max(highest, sector);
                move(sector, kind);
            }
        }
    }

    void move(u64 sector, Kind kind) {
        counts.moved += SECTOR;
        for (bool written : {false, true}) {
            if (written ? writes(kind) : reads(kind)) {
                u64& seen = sectors[written][sector / 64];
                counts.distinct += seen >> sector % 64 & 1 ? 0 : SECTOR;
                seen |= 1ull << sector % 64;
            }
        }
    }

    // The banks serve 128 bytes in a pass, so 8-byte accesses go by half warps, and 16-byte ones by quarters. Within those,
    // each further address in a bank costs a pass, and lanes with the same address share one.
    static u64 conflicts(const u64* addresses, u32 active, u32 unitBytes) {
        u32 units = BANKS * BANK_BYTES / unitBytes;
        int shift = __builtin_ctz(unitBytes);
        u64 extra = 0;
        for (u32 first = 0; first < WARP; first += units) {
            u64 served[BANKS][WARP];
            uint8_t depth[BANKS] = {};
            u32 passes = 1;
            for (u32 lane = first; lane < first + units; lane++) {
                if (active >> lane & 1) {
                    u64 unit = addresses[lane] >> shift;
                    u32 bank = unit & (units - 1);
                    u64* end = served[bank] + depth[bank];
                    if (std::find(served[bank], end, unit) == end) {
                        *end = unit;
                        passes = std::max<u32>(passes, ++depth[bank]);
                    }
                }
            }
            extra += passes - 1;
        }
        return extra;
    }

    Counts::Worst worst(int64_t Losses::* loss) const {
        auto most = std::max_element(bySite.begin(), bySite.end(), [&](auto a, auto b) { return a.*loss < b.*loss; });
        return {most - bySite.begin(), (*most).*loss};
    }

    const Launch& launch;
    Warp warps[MAX_THREADS / WARP];
    std::vector<Losses> bySite;
    // A bit for each sector that the launch has read, and for each that it has written.
    Table<u64> sectors[2];
};
