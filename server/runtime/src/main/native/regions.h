#pragma once

#include <algorithm>
#include <cstring>
#include <map>

#include "findings.h"

// A bit for each byte of a region: whether anything has written it.
class Written {
public:
    // What fills new memory on both sides, so that the host's writes show without being watched. It is a NaN in f16, bf16
    // and f32.
    static constexpr u32 POISON = 0x7FB57FB5;

    static void poison(u64 address, u64 bytes) {
        std::fill_n(reinterpret_cast<uint16_t*>(address), bytes / 2, static_cast<uint16_t>(POISON));
    }

    void setNone(u64 bytes) { bits.assign(bytes / 8 + sizeof(u64), 0); }

    void set(u64 offset, u64 bytes) {
        forEachWord(offset, bytes, [](u64& word, u64 mask, u64) { word |= mask; });
    }

    // The offset of the first of these bytes that is not written, or their end.
    u64 firstGap(u64 offset, u64 bytes) {
        u64 first = offset + bytes;
        forEachWord(offset, bytes, [&](u64& word, u64 mask, u64 start) {
            if (mask & ~word) {
                first = std::min<u64>(first, start + __builtin_ctzll(mask & ~word));
            }
        });
        return first;
    }

    // Judges bytes by their contents. Data may hold the poison by chance, so a lone word of it counts only at an end.
    void infer(u64 offset, u64 address, u64 bytes) {
        set(offset, bytes);
        u64 words = bits.empty() ? 0 : bytes / 4;
        auto isPoison = [&](u64 word) { return memcmp(reinterpret_cast<char*>(address) + 4 * word, &POISON, 4) == 0; };
        for (u64 i = 0; i < words; i++) {
            if (isPoison(i) && (i == 0 || i + 1 == words || isPoison(i - 1) || isPoison(i + 1))) {
                forEachWord(offset + 4 * i, 4, [](u64& word, u64 mask, u64) { word &= ~mask; });
            }
        }
    }

private:
    template <class Action>
    void forEachWord(u64 offset, u64 bytes, Action action) {
        if (bits.empty()) {
            return;
        }
        for (u64 end = offset + bytes; offset < end; offset += 32) {
            u64 word;
            memcpy(&word, &bits[offset / 8], sizeof word);
            u64 before = word;
            action(word, ((1ull << std::min<u64>(end - offset, 32)) - 1) << offset % 8, offset / 8 * 8);
            if (word != before) {
                memcpy(&bits[offset / 8], &word, sizeof word);
            }
        }
    }

    // Empty if all bytes are written.
    std::vector<uint8_t> bits;
};

enum class Space { GLOBAL, SHARED, PRIVATE };

struct Cell;

// The race detector's record of a part of a region, with a cell for every 2^shift bytes.
struct Page {
    Cell* cells;
    int shift;
};

// A buffer, a shared array or a thread's private array.
struct Region {
    u64 start = 0;
    u64 bytes = 0;
    Space space = Space::GLOBAL;
    // The op that allocated it, or else its position among the function's arguments.
    Site site = NO_SITE;
    int argument = -1;
    bool freed = false;
    bool onHeap = false;
    Written written;
    // Whether any launch may write it, or else the last that may. Memory that nothing writes can have no race.
    bool writable = false;
    u64 writtenIn = 0;
    // The launch that `pages` belong to.
    u64 shadowedIn = 0;
    std::vector<Page> pages;
    // For a shared array, the last block that had it, by the count of all launches' blocks.
    u64 block = 0;

    Text name() const {
        if (argument >= 0) {
            return format("argument %d", argument);
        }
        const char* kinds[] = {"global buffer", "shared array", "private array"};
        return format("a %s of %lu bytes", kinds[static_cast<int>(space)], bytes);
    }

    // "index 5 of argument 0".
    Text place(u64 address, u32 element) const {
        int64_t offset = address - start;
        return format("index %ld of %s", (offset - (offset < 0 ? element - 1 : 0)) / static_cast<int64_t>(element), *name());
    }

    Remark origin() const { return {argument < 0 ? site : NO_SITE, format("the memory is allocated here")}; }
};

// All memory that kernels may know of.
class Regions {
public:
    explicit Regions(u32 sites) : lastUsed(sites) {}

    // It takes the place of any that it overlaps.
    Region& add(u64 start, u64 bytes, Space space, Site site) {
        auto next = all.lower_bound(start);
        if (next != all.begin() && start < std::prev(next)->first + std::prev(next)->second.bytes) {
            --next;
        }
        while (next != all.end() && next->first < start + std::max<u64>(bytes, 1)) {
            remove((next++)->first);
        }
        return describe(all[start], start, bytes, space, site);
    }

    void remove(u64 start) {
        if (all.erase(start)) {
            std::fill(lastUsed.begin(), lastUsed.end(), nullptr);
        }
    }

    // A thread's array ends when its stack is used for another.
    Region& addPrivate(u32 thread, u64 start, u64 bytes, Site site) {
        Stack& stack = stacks[thread];
        for (u32 i = stack.count; i-- > 0;) {
            if (stack.arrays[i].start < start + bytes && start < stack.arrays[i].start + stack.arrays[i].bytes) {
                std::swap(stack.arrays[i], stack.arrays[--stack.count]);
            }
        }
        if (stack.count == stack.arrays.size()) {
            stack.arrays.emplace_back();
        }
        hasPrivate = true;
        return describe(stack.arrays[stack.count++], start, bytes, Space::PRIVATE, site);
    }

    void endBlock(u32 threads) {
        for (u32 thread = 0; hasPrivate && thread < threads; thread++) {
            stacks[thread].count = 0;
        }
        hasPrivate = false;
    }

    // The region that a pointer of this thread lies in, or just past.
    Region* find(u32 thread, Site site, u64 pointer) {
        Region* last = lastUsed[site];
        return last && pointer - last->start < last->bytes ? last : search(thread, site, pointer);
    }

    // The same among those that are not private.
    Region* find(u64 pointer) {
        auto next = all.upper_bound(pointer);
        Region* below = next == all.begin() ? nullptr : &std::prev(next)->second;
        return below && pointer - below->start <= below->bytes ? below : nullptr;
    }

private:
    // The arrays past `count` are kept for their memory.
    struct Stack {
        std::vector<Region> arrays;
        u32 count = 0;
    };

    static Region& describe(Region& region, u64 start, u64 bytes, Space space, Site site) {
        region.start = start;
        region.bytes = bytes;
        region.space = space;
        region.site = site;
        region.writable = space == Space::SHARED;
        return region;
    }

    [[gnu::noinline]] Region* search(u32 thread, Site site, u64 pointer) {
        Region* justPast = nullptr;
        for (u32 i = stacks[thread].count; i-- > 0;) {
            Region& array = stacks[thread].arrays[i];
            if (pointer - array.start < array.bytes) {
                return &array;
            }
            justPast = pointer - array.start == array.bytes ? &array : justPast;
        }
        return justPast ? justPast : lastUsed[site] = find(pointer);
    }

    std::map<u64, Region> all;
    // By site.
    std::vector<Region*> lastUsed;
    Stack stacks[MAX_THREADS];
    bool hasPrivate = false;
};
