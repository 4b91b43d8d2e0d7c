package dev.kiln.engine.pool;

import static java.util.Objects.requireNonNull;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Ledger;
import dev.kiln.protocol.Role;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which tenant goes to which child, and how many children that needs. It does no I/O, and its pool's lock guards it.
 *
 * <p>The child that worked last goes first: its code and caches are the warmest. An executor belongs for life to the first caller
 * that uses it, so the spares are kept unused. A workspace takes a warm executor, and another is started only once tenants or the spares lack one.
 *
 * <p>A caller whose compiles are all long may borrow a spare for its next. Spares are there for other callers, though, so a borrower that turns out long too
 * is ended when one of those waits, and starts again later.
 */
final class Placement {
    private static final Duration SURPLUS_LIFE = Duration.ofMinutes(1);
    private static final int MAX_SURPLUS = 8;
    private static final Duration LONG_COMPILE = Duration.ofMillis(250);

    /** A tenant's claim on a child. A lease is outside the pool's size, and takes no turn. */
    static final class Claim {
        final Tenant tenant;
        final boolean lease;
        int attempts;
        private long begun;
        private boolean borrows;

        /** Whether it was ended to give back a spare. It borrows none again. */
        boolean evicted;

        /** Whether the first request was written in full, and whether the child has answered it. */
        volatile boolean sent;

        volatile boolean heard;

        Claim(Tenant tenant, boolean lease) {
            this.tenant = tenant;
            this.lease = lease;
        }
    }

    static final class Member {
        final Child child;
        final Probe probe;

        @Nullable
        Claim claim;

        /** For an executor that has been used: its caller, and the memory that it holds for that caller. */
        private @Nullable Caller owner;

        Ledger.@Nullable Account account;
        private long idleSince;

        Member(Child child, Probe probe) {
            this.child = child;
            this.probe = probe;
        }

        private boolean serves(Caller caller) {
            return !child.dismissed() && (owner == null || owner.equals(caller));
        }

        private boolean pooled() {
            return !child.dismissed() && (claim == null || !claim.lease);
        }
    }

    record Assignment(Claim claim, Member member) {}

    final Set<Member> members = new HashSet<>();
    final Deque<Member> idle = new ArrayDeque<>();
    final Turns<Claim> jobs = new Turns<>();
    final Turns<Claim> leases = new Turns<>();

    private final Pool.Plan plan;
    private final Ledger ledger;

    Placement(Pool.Plan plan, Ledger ledger) {
        this.plan = plan;
        this.ledger = ledger;
    }

    void add(Member member) {
        members.add(member);
        idle.addLast(member);
    }

    /** It keeps its claim, which {@link #release} ends. */
    void remove(Member member) {
        members.remove(member);
        idle.remove(member);
    }

    Turns<Claim> turns(Claim claim) {
        return claim.lease ? leases : jobs;
    }

    /** Pairs a waiting tenant with an idle child, if it can. */
    @Nullable
    Assignment next() {
        Claim claim = leases.start(caller -> idleFor(caller) != null);
        if (claim == null) {
            claim = jobs.start(caller -> jobs.running() < plan.size() + (jobs.running(caller) == 0 ? plan.spares() : 0)
                    && idleFor(caller) != null);
        }
        boolean borrows = claim == null && plan.role() == Role.COMPILER && jobs.running() < plan.size() + plan.spares();
        if (borrows) {
            claim = jobs.start(
                    caller -> idleFor(caller) != null && !jobs.first(caller).evicted && hasOnlyLongJobs(caller));
        }
        if (claim == null) {
            return null;
        }
        claim.borrows = borrows;
        claim.begun = System.nanoTime();
        Caller caller = claim.tenant.caller();
        Member member = Objects.requireNonNull(idleFor(caller));
        idle.remove(member);
        member.claim = claim;
        if (plan.role() == Role.EXECUTOR && member.owner == null) {
            member.owner = caller;
            member.account = ledger.open(caller);
        }
        claim.attempts++;
        claim.sent = false;
        return new Assignment(claim, member);
    }

    private boolean hasOnlyLongJobs(Caller caller) {
        return members.stream()
                .allMatch(member ->
                        member.claim == null || !member.claim.tenant.caller().equals(caller) || isLong(member.claim));
    }

    private static boolean isLong(Claim claim) {
        return System.nanoTime() - claim.begun > LONG_COMPILE.toNanos();
    }

    /** Takes back a spare, if a caller with nothing running waits and no child is on its way. */
    void evictBorrower() {
        if (lacking() <= 0 && idle.isEmpty() && jobs.starves()) {
            members.stream()
                    .filter(member -> member.claim != null && member.claim.borrows && isLong(member.claim))
                    .findAny()
                    .ifPresent(member -> {
                        requireNonNull(member.claim).evicted = true;
                        member.child.kill();
                    });
        }
    }

    /** Whether a claim whose child has died is to start again. */
    static boolean wasEvicted(Claim claim) {
        return claim.evicted && claim.borrows;
    }

    /** Unused children are at the end, so a caller gets its own first. */
    private @Nullable Member idleFor(Caller caller) {
        for (Member member : idle) {
            if (member.serves(caller)) {
                return member;
            }
        }
        return null;
    }

    /** Ends a claim. A child that lives on is idle again. */
    void release(Member member, Claim claim) {
        member.claim = null;
        turns(claim).finished(claim.tenant.caller());
        member.idleSince = System.nanoTime();
        if (members.contains(member) && !member.child.dismissed()) {
            idle.addFirst(member);
        }
    }

    /** How many more children there should be. */
    int lacking() {
        int live = 0;
        for (Member member : members) {
            live += member.child.dismissed() ? 0 : 1;
        }
        int lacking = plan.size() + plan.spares() - live;
        if (plan.role() == Role.COMPILER) {
            return lacking;
        }
        int starved = leases.waiting() + Math.clamp(plan.size() - jobs.running(), 0, jobs.waiting());
        int unused = 0;
        for (Member member : idle) {
            unused += member.owner == null && !member.child.dismissed() ? 1 : 0;
        }
        return Math.max(lacking, starved + plan.spares() - unused);
    }

    /** How many children live, and belong to no workspace. */
    int pooled() {
        int count = 0;
        for (Member member : members) {
            count += member.pooled() ? 1 : 0;
        }
        return count;
    }

    /** Ends the used executors beyond the pool's size that have been idle for a while, or are too many. */
    void endSurplus() {
        int surplus = pooled() - plan.size() - plan.spares();
        for (Member member : idle.reversed()) {
            boolean stale = System.nanoTime() - member.idleSince > SURPLUS_LIFE.toNanos();
            if (member.owner != null && member.pooled() && surplus > (stale ? 0 : MAX_SURPLUS)) {
                member.child.kill();
                surplus--;
            }
        }
    }
}
