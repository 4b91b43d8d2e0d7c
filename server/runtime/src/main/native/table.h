#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

using u32 = uint32_t;
using u64 = uint64_t;

// A hash table from words to small values. Unlike std::unordered_map it is emptied in constant time, which happens for each
// block, and often for each warp.
template <class Value>
class Table {
public:
    Value* find(u64 key) {
        Slot& slot = slotFor(key);
        return slot.generation == generation ? &slot.value : nullptr;
    }

    // A new key gets a value of zeros.
    Value& operator[](u64 key) {
        if (2 * count >= slots.size()) {
            grow();
        }
        Slot& slot = slotFor(key);
        if (slot.generation != generation) {
            slot = {key, generation, Value{}};
            count++;
        }
        return slot.value;
    }

    bool empty() const { return count == 0; }

    void clear() {
        generation++;
        count = 0;
    }

private:
    struct Slot {
        u64 key;
        u64 generation;
        Value value;
    };

    Slot& slotFor(u64 key) {
        size_t place = (key * 0x9E3779B97F4A7C15) >> shift;
        while (slots[place].generation == generation && slots[place].key != key) {
            place = (place + 1) & (slots.size() - 1);
        }
        return slots[place];
    }

    void grow() {
        larger.resize(2 * slots.size());
        slots.swap(larger);
        shift--;
        for (const Slot& slot : larger) {
            if (slot.generation == generation) {
                slotFor(slot.key) = slot;
            }
        }
        larger = std::vector<Slot>();
    }

    std::vector<Slot> slots = std::vector<Slot>(16);
    // A member, since a launch may be abandoned within any allocation, and what its stack holds is never freed.
    std::vector<Slot> larger;
    int shift = 60;
    u64 generation = 1;
    size_t count = 0;
};
