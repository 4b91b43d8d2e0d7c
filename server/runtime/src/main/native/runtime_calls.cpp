// What Watcher.java calls.
//
// A launch runs on a stack of its own. Whenever it needs leave for more memory, or has found a mistake, it switches back, and
// the call from Java returns. Java could not be called instead, since the JVM does not run on a fiber's stack.

#include <malloc.h>
#include <ucontext.h>

#include "watcher.h"

Watcher* watcher;
Finding finding;

namespace {

// Why a launch stops, besides its KernelStatus.
constexpr int64_t DONE = 0;
constexpr int64_t WANTS_MEMORY = -1;
constexpr int64_t FOUND = -2;

// Runs blocks of a kernel, as executable.proto says.
using Kernel = int (*)(const u32* sizes, const u64* parameters, u64 first, u64 count);

ucontext_t java;
ucontext_t launch;
bool running;
int64_t status;
Kernel kernel;
const u64* parameters;
u64 heldBytes;
u64 allowedBytes;

void suspend(int64_t reason) {
    status = reason;
    running = false;
    swapcontext(&launch, &java);
}

[[noreturn]] void end(int64_t outcome) {
    suspend(finding.rank == Rank::NONE ? outcome : FOUND);
    __builtin_trap();
}

void runBlocks() {
    auto& [current, regions, sanitizer, counter, blocks, caller] = *watcher;
    if (sanitizer) {
        sanitizer->startLaunch();
    }
    if (counter) {
        counter->startLaunch();
    }
    u64 count = static_cast<u64>(current.sizes[0]) * current.sizes[1] * current.sizes[2];
    int outcome = DONE;
    for (current.block = 0; current.block < count && outcome == DONE && finding.rank < Rank::RACE; current.block++) {
        blocks++;
        if (sanitizer) {
            sanitizer->startBlock();
        }
        outcome = kernel(current.sizes, parameters, current.block, 1);
        if (sanitizer) {
            sanitizer->waits.endBlock();
        }
        if (counter) {
            counter->endBlock();
        }
        regions.endBlock(current.threads());
    }
    if (counter) {
        counter->endLaunch();
    }
    end(outcome);
}

}  // namespace

void abandon() { end(DONE); }

void* operator new(size_t bytes) {
    if (running && heldBytes + bytes > allowedBytes) {
        allowedBytes = heldBytes + bytes;
        suspend(WANTS_MEMORY);
    }
    void* memory = malloc(bytes);
    if (!memory) {
        abort();
    }
    heldBytes += malloc_usable_size(memory);
    return memory;
}

void operator delete(void* memory) noexcept {
    heldBytes -= malloc_usable_size(memory);
    free(memory);
}

void* operator new[](size_t bytes) { return operator new(bytes); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete(void* memory, size_t) noexcept { operator delete(memory); }
void operator delete[](void* memory, size_t) noexcept { operator delete(memory); }

// libstdc++'s own would bring in its exceptions.
namespace std {
void __throw_length_error(const char*) { abort(); }
void __throw_bad_alloc() { abort(); }
void __throw_bad_array_new_length() { abort(); }
}  // namespace std

#pragma GCC visibility push(default)
extern "C" {

void kiln_watcher_open(u64 sanitizes, u64 counts, u64 sites) { watcher = new Watcher(sanitizes, counts, sites); }

void kiln_watcher_close() {
    delete std::exchange(watcher, nullptr);
    finding = {};
    allowedBytes = 0;
}

void kiln_watcher_poison(u64 address, u64 bytes) { Written::poison(address, bytes); }

// With `blank`, nothing has written the buffer yet.
void kiln_watcher_add(u64 address, u64 bytes, int64_t site, int64_t argument, u64 blank, u64 freed) {
    Region& region = watcher->regions.add(address, bytes, Space::GLOBAL, site);
    region.argument = argument;
    region.freed = freed;
    if (blank) {
        Written::poison(address, bytes);
        region.written.setNone(bytes);
    }
}

void kiln_watcher_remove(u64 address) { watcher->regions.remove(address); }

void kiln_watcher_overwritten(u64 address, u64 bytes) {
    if (Region* region = watcher->regions.find(address)) {
        u64 offset = address - region->start;
        region->written.infer(offset, address, std::min(bytes, region->bytes - offset));
    }
}

void kiln_watcher_written(u64 address) {
    if (Region* region = watcher->regions.find(address)) {
        region->written.set(address - region->start, 1);
    }
}

void kiln_watcher_expect_writes(u64 address) {
    if (Region* region = watcher->regions.find(address)) {
        watcher->sanitizer->expectWrites(*region);
    }
}

void kiln_watcher_prepare(Kernel entry, const u32* sizes, const u64* words, u64 sharedBytes, void* stack, u64 stackBytes) {
    kernel = entry;
    parameters = words;
    watcher->launch = {sizes, sharedBytes, 0};
    getcontext(&launch);
    launch.uc_stack = {stack, 0, stackBytes};
    makecontext(&launch, runBlocks, 0);
}

// Starts or continues the launch, which may hold that many bytes in all.
int64_t kiln_watcher_resume(u64 allowed) {
    allowedBytes = allowed;
    running = true;
    swapcontext(&java, &launch);
    return status;
}

// What it holds, or has asked for.
u64 kiln_watcher_bytes() { return std::max(heldBytes, allowedBytes); }

const Remark* kiln_watcher_remarks() { return finding.remarks; }

const Counts* kiln_watcher_counts() { return &watcher->counter->counts; }
}
#pragma GCC visibility pop
