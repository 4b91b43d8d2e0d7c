#pragma once

#include "order.h"

// Follows a block's barriers, warp-wide ops and waits for asynchronous work. It tells `Order` of them, and reports those that
// a thread misses. The fibers do the waiting: a thread is told of here just before it waits.
class Waits {
public:
    // Asynchronous work that is committed and awaited in groups. The compiler's WatchWaits has the same numbers.
    enum Queue : u32 { COPIES, BULK_COPIES, PRODUCTS, QUEUES };

    static constexpr u32 WARPGROUP = 4 * WARP;

    Waits(const Launch& launch, Order& order) : launch(launch), order(order) {}

    void startBlock() {
        if (used) {
            std::fill_n(threads, MAX_THREADS, Thread{});
            std::fill_n(warps, MAX_THREADS / WARP, Warp{});
            std::fill(std::begin(named), std::end(named), Named{});
            mbarriers.clear();
            groups.clear();
            arrived = exited = 0;
            used = false;
        }
    }

    // The fibers let a thread go on when all others wait or have ended, so one that still waits here has waited in vain.
    void checkRuns(u32 thread) {
        if (threads[thread].site != NO_SITE) {
            fail(thread);
        }
    }

    void endBlock() {
        for (u32 thread = 0; used && thread < launch.threads(); thread++) {
            if (threads[thread].target != MBARRIER) {
                checkRuns(thread);
            }
        }
        for (u32 thread = 0; used && thread < launch.threads(); thread++) {
            checkRuns(thread);
        }
    }

    // All threads of the block meet; at this very op, if it is `strict`.
    void barrier(u32 thread, Site site, bool strict) {
        wait(thread, site, BLOCK, strict);
        arrived++;
        openBarrier();
    }

    // The same for the lanes of a mask.
    void meet(u32 thread, Site site, u32 mask, bool strict) {
        if (mask >> thread % WARP & 1) {
            wait(thread, site, LANES, strict).mask = mask;
            warps[thread / WARP].arrived |= 1u << thread % WARP;
            openMeeting(thread / WARP, mask);
        }
    }

    // PTX lets the others go on without a thread that exits by name.
    void exit(u32 thread) {
        checkRuns(thread);
        used = true;
        exited++;
        warps[thread / WARP].exited |= 1u << thread % WARP;
        openBarrier();
        for (u32 lane = 0; lane < WARP; lane++) {
            if (warps[thread / WARP].arrived >> lane & 1) {
                openMeeting(thread / WARP, threads[thread / WARP * WARP + lane].mask);
            }
        }
    }

    void namedBarrier(u32 thread, Site site, u32 id, u32 count, bool waits) {
        checkRuns(thread);
        used = true;
        id %= NAMED_BARRIERS;
        if (waits) {
            wait(thread, site, id, false);
        }
        named[id].node = order.release(thread, named[id].node);
        if (++named[id].arrived == count) {
            for (u32 other = 0; other < launch.threads(); other++) {
                if (threads[other].site != NO_SITE && threads[other].target == id) {
                    order.acquire(other, named[id].node);
                    threads[other].site = NO_SITE;
                }
            }
            named[id] = {};
        }
    }

    void initialized(u64 mbarrier) {
        used = true;
        mbarriers[mbarrier] = {};
    }

    // The mbarrier has been updated by whatever `node` covers.
    void signalled(u64 mbarrier, Order::Node node) {
        Phases& phases = mbarriers[mbarrier];
        phases.current = order.join(phases.current, node);
        // As cpu_hopper.ll lays out the word.
        bool parity = *reinterpret_cast<u64*>(mbarrier) >> 42 & 1;
        if (parity != phases.parity) {
            phases = {phases.current, phases.current, parity};
        }
    }

    void awaitPhase(u32 thread, Site site) { wait(thread, site, MBARRIER, false); }

    void testedPhase(u32 thread, u64 mbarrier, bool ended) {
        threads[thread].site = NO_SITE;
        if (ended) {
            order.acquire(thread, mbarriers[mbarrier].ended);
        }
    }

    // The group that the thread's next commit will close.
    Order::Node openGroup(u32 thread, Queue queue) { return group(thread, queue, threads[thread].committed[queue]); }

    void commit(u32 thread, Queue queue) {
        used = true;
        threads[thread].committed[queue]++;
    }

    // Waits for all committed groups but the newest `spared`.
    void awaitGroups(u32 thread, Queue queue, u32 spared) {
        for (Thread& me = threads[thread]; me.awaited[queue] + spared < me.committed[queue]; me.awaited[queue]++) {
            order.finishAsync(thread, group(thread, queue, me.awaited[queue]));
        }
    }

private:
    // What a thread waits for. Lower numbers are the named barriers.
    enum Target : u32 { NAMED_BARRIERS = 16, BLOCK, LANES, MBARRIER };

    struct Thread {
        // The op that it waits at.
        Site site = NO_SITE;
        u32 target = 0;
        u32 mask = 0;
        bool strict = false;
        u32 committed[QUEUES] = {};
        u32 awaited[QUEUES] = {};
    };

    struct Warp {
        u32 arrived = 0;
        u32 exited = 0;
    };

    struct Named {
        u32 arrived = 0;
        Order::Node node = 0;
    };

    struct Phases {
        Order::Node current;
        Order::Node ended;
        bool parity;
    };

    Thread& wait(u32 thread, Site site, u32 target, bool strict) {
        checkRuns(thread);
        used = true;
        Thread& me = threads[thread];
        me.site = site;
        me.target = target;
        me.strict = strict;
        return me;
    }

    // A product belongs to a whole warpgroup, so any of its threads may wait for it.
    Order::Node group(u32 thread, Queue queue, u32 number) {
        used = true;
        u32 owner = queue == PRODUCTS ? thread / WARPGROUP : thread;
        Order::Node& node = groups[static_cast<u64>(number) << 32 | (queue * MAX_THREADS + owner)];
        return node ? node : node = order.startAsync();
    }

    bool hasExited(u32 thread) const { return warps[thread / WARP].exited >> thread % WARP & 1; }

    void openBarrier() {
        if (arrived > 0 && arrived + exited == launch.threads()) {
            letGo(0, launch.threads(), [&](u32 thread) { return !hasExited(thread); });
            arrived = 0;
            order.meetBlock();
        }
    }

    void openMeeting(u32 warp, u32 mask) {
        u32 lanes = mask & launch.lanes(warp) & ~warps[warp].exited;
        if ((warps[warp].arrived & lanes) != lanes) {
            return;
        }
        u32 first = warp * WARP;
        auto isMember = [&](u32 thread) { return lanes >> thread % WARP & 1; };
        letGo(first, first + WARP, isMember);
        warps[warp].arrived &= ~lanes;
        if (lanes == launch.lanes(warp)) {
            order.meetWarp(warp);
            return;
        }
        Order::Node all = 0;
        for (u32 thread = first; thread < first + WARP; thread++) {
            all = isMember(thread) ? order.release(thread, all) : all;
        }
        for (u32 thread = first; thread < first + WARP; thread++) {
            order.acquire(thread, isMember(thread) ? all : 0);
        }
    }

    template <class Test>
    void letGo(u32 first, u32 end, Test isMember) {
        while (!isMember(first)) {
            first++;
        }
        for (u32 thread = first; thread < end; thread++) {
            const Thread &one = threads[first], &other = threads[thread];
            if (isMember(thread) && other.site != one.site && (other.strict || one.strict)) {
                // Sites are numbered in the program's order, and it is the earlier op that was passed by.
                fail(other.site < one.site ? thread : first);
            }
        }
        for (u32 thread = first; thread < end; thread++) {
            threads[thread].site = isMember(thread) ? NO_SITE : threads[thread].site;
        }
    }

    [[noreturn, gnu::noinline]] void fail(u32 thread) {
        const Thread& me = threads[thread];
        if (me.target == MBARRIER) {
            report({me.site, format("waits for ever in %s: the mbarrier's phase never ends", *launch.name(thread))});
        }
        for (u32 other = 0; me.target > NAMED_BARRIERS && other < launch.threads(); other++) {
            bool expected = me.target == BLOCK || (other / WARP == thread / WARP && me.mask >> other % WARP & 1);
            if (expected && !hasExited(other) && threads[other].site != me.site) {
                report({me.site, format("is not reached by all of its threads: %s waits at it, but %s %s", *launch.name(thread),
                                        *launch.threadName(other),
                                        threads[other].site == NO_SITE ? "passes it by" : "waits at another op")},
                       {threads[other].site, format("%s waits here", *launch.threadName(other))}, Rank::DIVERGENCE);
            }
        }
        report({me.site, format("is not reached by all of its threads: %s waits at it, and only %u arrive", *launch.name(thread),
                                me.target < NAMED_BARRIERS ? named[me.target].arrived : arrived)},
               {}, Rank::DIVERGENCE);
    }

    const Launch& launch;
    Order& order;
    // Whether this block has changed any of what follows.
    bool used = false;
    Thread threads[MAX_THREADS];
    Warp warps[MAX_THREADS / WARP];
    Named named[NAMED_BARRIERS];
    u32 arrived = 0;
    u32 exited = 0;
    // By address.
    Table<Phases> mbarriers;
    Table<Order::Node> groups;
};
