#pragma once

#include "launch.h"

// What is said of one op. Watcher.java reads these.
struct Remark {
    int64_t site = NO_SITE;
    Text text = {};
};

// One mistake often brings others: a skipped barrier leaves a race, the race a read of what is not yet written, and that a wild
// index. The consequence may show first, so a launch runs on while it safely can, and the highest rank is the one reported.
enum class Rank { NONE, OTHER, UNWRITTEN, RACE, DIVERGENCE };

// An error at one op, and notes at others.
struct Finding {
    Remark remarks[3];
    Rank rank = Rank::NONE;
};

// Of the current run.
extern Finding finding;

// Ends the launch here.
[[noreturn]] void abandon();

inline void suspect(Rank rank, const Remark& error, const Remark& note = {}, const Remark& secondNote = {}) {
    if (rank > finding.rank) {
        finding = {{error, note, secondNote}, rank};
    }
}

// For a mistake after which the launch cannot go on.
[[noreturn]] inline void report(const Remark& error, const Remark& note = {}, Rank rank = Rank::OTHER) {
    suspect(rank, error, note);
    abandon();
}
