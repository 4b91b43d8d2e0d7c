#pragma once

#include <optional>

#include "counter.h"
#include "sanitizer.h"

// All that is kept of one run whose kernels are sanitized, counted, or both.
struct Watcher {
    Launch launch;
    Regions regions;
    std::optional<Sanitizer> sanitizer;
    std::optional<Counter> counter;
    // Counts the blocks of all launches.
    u64 blocks = 0;
    // The key of the call that a thread is making.
    u64 caller = 0;

    Watcher(bool sanitizes, bool counts, u32 sites) : regions(sites) {
        if (sanitizes) {
            sanitizer.emplace(launch, regions);
        }
        if (counts) {
            counter.emplace(launch, sites);
        }
    }

    // A pointer may have left its buffer before it became a base. Then the address decides.
    Region* regionOf(const Access& access) {
        Region* region = regions.find(access.thread, access.site, access.base);
        return region ? region : regions.find(access.thread, access.site, access.address);
    }
};

extern Watcher* watcher;
