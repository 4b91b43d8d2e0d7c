#pragma once

#include <cstdarg>
#include <cstdio>

#include "table.h"

constexpr u32 WARP = 32;
constexpr u32 MAX_THREADS = 1024;

// An op's number among the executable's sites.
using Site = int32_t;
constexpr Site NO_SITE = -1;

struct Text {
    char characters[504];

    const char* operator*() const { return characters; }
};

[[gnu::format(printf, 1, 2)]] inline Text format(const char* pattern, ...) {
    Text text;
    va_list values;
    va_start(values, pattern);
    vsnprintf(text.characters, sizeof text.characters, pattern, values);
    va_end(values);
    return text;
}

// The launch that is running. Its blocks run in order, and threads are known by their numbers within their block.
struct Launch {
    // The grid, the block and the cluster.
    const u32* sizes = nullptr;
    u64 sharedBytes = 0;
    u64 block = 0;

    u32 threads() const { return sizes[3] * sizes[4] * sizes[5]; }

    u32 warps() const { return (threads() + WARP - 1) / WARP; }

    // A bit for each lane that the warp has.
    u32 lanes(u32 warp) const {
        u32 left = threads() - warp * WARP;
        return left >= WARP ? ~0u : (1u << left) - 1;
    }

    Text threadName(u32 thread) const { return position("thread", thread, sizes + 3); }

    Text name(u32 thread) const { return name(thread, block); }

    Text name(u32 thread, u64 inBlock) const {
        return format("%s, %s", *position("block", inBlock, sizes), *threadName(thread));
    }

private:
    static Text position(const char* what, u64 number, const u32* extent) {
        return format("%s (%lu, %lu, %lu)", what, number % extent[0], number / extent[0] % extent[1],
                      number / extent[0] / extent[1]);
    }
};

enum class Kind : u32 { READ, WRITE, ATOMIC_READ, ATOMIC_WRITE, ASYNC_READ, ASYNC_WRITE, ATOMIC_UPDATE };

constexpr bool isAsync(Kind kind) { return kind == Kind::ASYNC_READ || kind == Kind::ASYNC_WRITE; }

constexpr bool isAtomic(Kind kind) {
    return kind == Kind::ATOMIC_READ || kind == Kind::ATOMIC_WRITE || kind == Kind::ATOMIC_UPDATE;
}

constexpr bool writes(Kind kind) { return kind != Kind::READ && kind != Kind::ATOMIC_READ && kind != Kind::ASYNC_READ; }

constexpr bool reads(Kind kind) { return !writes(kind) || kind == Kind::ATOMIC_UPDATE; }

inline const char* verb(Kind kind) {
    const char* verbs[] = {"reads", "writes", "atomically reads", "atomically writes",
                           "asynchronously reads", "asynchronously writes", "atomically updates"};
    return verbs[static_cast<u32>(kind)];
}

// One thread's use of some adjacent bytes.
struct Access {
    u32 thread;
    Site site;
    // The pointer that the address was computed from. It says which buffer is meant, however far the address has strayed.
    u64 base;
    u64 address;
    u64 bytes;
    // The bytes of an element, by which messages count.
    u32 element;
    // The bytes that one instruction of a GPU moves, and so the alignment that it needs.
    u32 piece;
};
