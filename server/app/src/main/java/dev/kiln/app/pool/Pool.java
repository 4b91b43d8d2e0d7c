package dev.kiln.app.pool;

import dev.kiln.app.caller.Caller;
import dev.kiln.app.caller.Ledger;
import dev.kiln.app.caller.Visit;
import dev.kiln.app.telemetry.Metrics;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Grant;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The children of one kind, each with one {@link Tenant} at a time.
 *
 * <p>Each child has a thread that starts it and listens to its socket until it dies, so an idle child's death is seen at
 * once. Whoever submits a job writes it to an idle child directly, and the listener completes it, so a request wakes no
 * thread of the pool on its way in. The child that worked last goes first: its code and caches are the warmest.
 *
 * <p>An executor belongs for life to the first caller that uses it. So the pool starts children to keep its spares
 * unused, and to replace those that workspaces have; it ends the surplus once that has been idle for a while.
 *
 * <p>The pool's lock guards its fields and those of its members. No I/O that may block is done under it, and no tenant is told anything.
 */
public final class Pool {
    private static final Logger LOG = Logger.getLogger(Pool.class);

    private static final Duration RESTART_DELAY = Duration.ofSeconds(1);
    private static final Duration WATCH_PERIOD = Duration.ofMillis(50);
    private static final Duration SURPLUS_LIFE = Duration.ofMinutes(1);
    private static final int MAX_SURPLUS = 8;

    /** Fewer failures in a row may be bad luck, which no caller need hear of. */
    private static final int HOPELESS_STARTS = 3;

    /**
     * How a pool is to be.
     *
     * @param size how many jobs run at once. A caller with none running may also take a spare.
     * @param memoryLimit for a compiler's process; the ledger limits executors
     */
    record Plan(Role role, int size, int spares, int maxQueueLength, Duration timeLimit, long memoryLimit) {}

    /** Starts a child, and waits until it is warm. */
    interface Starter {
        Child start() throws IOException;
    }

    /** A tenant's claim on a child. A lease is outside the pool's size, and takes no turn. */
    private static final class Claim {
        final Tenant tenant;
        final boolean lease;
        int attempts;

        /** Whether the first request was written in full, and whether the child has answered it. */
        volatile boolean sent;

        volatile boolean heard;

        Claim(Tenant tenant, boolean lease) {
            this.tenant = tenant;
            this.lease = lease;
        }
    }

    private static final class Member {
        final Child child;
        final Probe probe;

        @Nullable
        Claim claim;

        /** For an executor that has been used: its caller, and the memory that it holds for that caller. */
        @Nullable
        Caller owner;

        Ledger.@Nullable Account account;

        long idleSince;

        Member(Child child) {
            this.child = child;
            probe = new Probe(child);
        }

        boolean serves(Caller caller) {
            return !child.dismissed() && (owner == null || owner.equals(caller));
        }

        boolean pooled() {
            return !child.dismissed() && (claim == null || !claim.lease);
        }
    }

    private final Plan plan;
    private final Starter starter;
    private final Ledger ledger;
    private final Errands errands;
    private final Runnable onChange;

    private final Set<Member> members = new HashSet<>();
    private final Deque<Member> idle = new ArrayDeque<>();
    private final Turns<Claim> jobs = new Turns<>();
    private final Turns<Claim> leases = new Turns<>();
    private final CompletableFuture<GetCapabilitiesResponse> started = new CompletableFuture<>();
    private int starting;
    private boolean open;
    private boolean closed;

    /** How many tries to start a child have failed since one succeeded. */
    private int failedStarts;

    /** Whether a new child has lacked a device since one last had them all. */
    private boolean deviceLost;

    /** {@code onChange} runs after each change in the number of live children, until the pool is closed. */
    Pool(Plan plan, Starter starter, Ledger ledger, Errands errands, Runnable onChange) {
        this.errands = errands;
        this.plan = plan;
        this.starter = starter;
        this.ledger = ledger;
        this.onChange = onChange;
    }

    void start() {
        synchronized (this) {
            open = true;
        }
        showInMetrics();
        if (plan.size == 0) {
            started.complete(GetCapabilitiesResponse.getDefaultInstance());
        }
        Thread.ofPlatform().name(plan.role + "-watch").daemon().start(this::watch);
        dispatch();
    }

    private void showInMetrics() {
        String pool = plan.role.toString();
        Metrics.WORKERS.follow(locked(idle::size), pool, "idle");
        Metrics.WORKERS.follow(locked(() -> jobs.running() + leases.running()), pool, "busy");
        Metrics.WORKERS.follow(locked(() -> starting), pool, "starting");
        Metrics.QUEUE_LENGTH.follow(locked(() -> jobs.waiting() + leases.waiting()), pool);
        Death.CAUSES.forEach(cause -> Metrics.expectRestarts(pool, cause));
    }

    private LongSupplier locked(LongSupplier value) {
        return () -> {
            synchronized (this) {
                return value.getAsLong();
            }
        };
    }

    /** What the children can do, once all are warm. Fails if one cannot start before then. */
    CompletableFuture<GetCapabilitiesResponse> started() {
        return started;
    }

    /** The number of warm children. While no new one can start, those that workspaces have do not count. */
    public synchronized int live() {
        return failedStarts >= HOPELESS_STARTS ? pooled() : members.size();
    }

    /** Whether it has a child for its work, and all of its devices. A pool of no size has no work. */
    synchronized boolean ready() {
        return plan.size == 0 || (live() > 0 && !deviceLost);
    }

    /** Whether it is not ready, and keeps failing to mend that. */
    synchronized boolean stuck() {
        return failedStarts >= HOPELESS_STARTS && !ready();
    }

    /** Gives the job to a child when its caller's turn comes. The result completes on that child's listener. */
    public <T> CompletableFuture<T> submit(Job<T> job, Visit visit) {
        Task<T> task = new Task<>(job, visit, plan);
        Claim claim = new Claim(task, false);
        synchronized (this) {
            if (jobs.waiting(visit.caller()) >= plan.maxQueueLength) {
                return CompletableFuture.failedFuture(new Failure(
                        Reason.OVERLOADED,
                        "the caller has %d requests waiting for %ss, which is kiln.max-queue-length; try again later"
                                .formatted(plan.maxQueueLength, plan.role)));
            }
            jobs.addLast(visit.caller(), claim);
        }
        dispatch();
        visit.left().thenRun(() -> {
            task.abandon();
            synchronized (this) {
                jobs.remove(visit.caller(), claim);
            }
        });
        return task.result();
    }

    /** Gives the tenant a child for as long as it likes. Another child takes that one's place. */
    public void lease(Tenant tenant) {
        synchronized (this) {
            leases.addLast(tenant.caller(), new Claim(tenant, true));
        }
        dispatch();
    }

    void close() {
        synchronized (this) {
            closed = true;
            members.forEach(member -> member.child.kill(stopping()));
        }
        dispatch();
    }

    private static Failure stopping() {
        return new Failure(Reason.SERVER_UNAVAILABLE, "the server is stopping");
    }

    /** Pairs waiting tenants with idle children, and starts the children that are lacking. Follows every change. */
    private void dispatch() {
        if (isClosed()) {
            refuseWaiting(stopping());
            return;
        }
        while (true) {
            Member member;
            Claim claim;
            synchronized (this) {
                claim = next();
                if (claim == null) {
                    break;
                }
                member = assign(claim);
            }
            try {
                claim.tenant.begin(member.child);
                claim.sent = true;
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                LOG.warnf("Cannot reach %s %d: %s", plan.role, member.child.pid(), e);
                member.child.kill();
            }
        }
        for (int lacking = reserveStarts(); lacking > 0; lacking--) {
            Thread.ofPlatform().name(plan.role.toString()).daemon().start(this::raise);
        }
    }

    private @Nullable Claim next() {
        Claim lease = leases.start(caller -> idleFor(caller) != null);
        return lease != null
                ? lease
                : jobs.start(caller -> jobs.running() < plan.size + (jobs.running(caller) == 0 ? plan.spares : 0)
                        && idleFor(caller) != null);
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

    private Member assign(Claim claim) {
        Caller caller = claim.tenant.caller();
        Member member = Objects.requireNonNull(idleFor(caller));
        idle.remove(member);
        member.claim = claim;
        if (plan.role == Role.EXECUTOR && member.owner == null) {
            member.owner = caller;
            member.account = ledger.open(caller);
        }
        claim.attempts++;
        claim.sent = false;
        return member;
    }

    private synchronized int reserveStarts() {
        if (!open || closed) {
            return 0;
        }
        int lacking = plan.size + plan.spares - pooled();
        if (plan.role == Role.EXECUTOR) {
            int starved = leases.waiting() + Math.clamp(plan.size - jobs.running(), 0, jobs.waiting());
            int unused = 0;
            for (Member member : idle) {
                unused += member.owner == null ? 1 : 0;
            }
            lacking = Math.max(lacking, starved + plan.spares - unused);
        }
        int starts = Math.max(lacking - starting, 0);
        starting += starts;
        return starts;
    }

    private int pooled() {
        int count = 0;
        for (Member member : members) {
            count += member.pooled() ? 1 : 0;
        }
        return count;
    }

    private synchronized boolean isClosed() {
        return closed;
    }

    private void changed() {
        if (!isClosed()) {
            onChange.run();
        }
    }

    private void watch() {
        while (!isClosed()) {
            LockSupport.parkNanos(WATCH_PERIOD.toNanos());
            Map<Child, Tenant> busy = new HashMap<>();
            synchronized (this) {
                endSurplus();
                idle.forEach(member -> member.probe.sendIfDue());
                for (Member member : members) {
                    if (member.claim != null) {
                        busy.put(member.child, member.claim.tenant);
                    }
                }
            }
            busy.forEach((child, tenant) -> tenant.watch(child));
        }
    }

    private void endSurplus() {
        int surplus = pooled() - plan.size - plan.spares;
        for (Member member : idle.reversed()) {
            boolean stale = System.nanoTime() - member.idleSince > SURPLUS_LIFE.toNanos();
            if (member.owner != null && member.pooled() && surplus > (stale ? 0 : MAX_SURPLUS)) {
                member.child.kill();
                surplus--;
            }
        }
    }

    /** One child's thread. */
    private void raise() {
        Child child;
        try {
            child = starter.start();
            checkDevices(child);
        } catch (IOException e) {
            failToStart("a new " + plan.role + " " + e.getMessage());
            return;
        }
        try (child) {
            listen(new Member(child));
        }
    }

    /** A node that has lost a GPU must not go on offering it. */
    private void checkDevices(Child child) throws IOException {
        GetCapabilitiesResponse found = child.capabilities();
        if (started.state() == Future.State.SUCCESS
                && !found.getDevicesList().containsAll(started.resultNow().getDevicesList())) {
            synchronized (this) {
                deviceLost = true;
            }
            child.close();
            throw new IOException("did not find the devices that the server started with"
                    + found.getGpuProblemsList().stream()
                            .map(problem -> ": " + problem)
                            .findFirst()
                            .orElse(""));
        }
    }

    private void failToStart(String problem) {
        Failure failure = new Failure(Reason.SERVER_UNAVAILABLE, problem);
        if (!started.completeExceptionally(failure) && !isClosed()) {
            LOG.error(problem);
        }
        boolean hopeless;
        synchronized (this) {
            hopeless = ++failedStarts >= HOPELESS_STARTS && jobs.running() == 0;
        }
        changed();
        if (hopeless) {
            refuseWaiting(failure);
        }
        LockSupport.parkNanos(RESTART_DELAY.toNanos());
        synchronized (this) {
            starting--;
        }
        dispatch();
    }

    private void listen(Member member) {
        boolean full;
        synchronized (this) {
            starting--;
            failedStarts = 0;
            deviceLost = false;
            members.add(member);
            idle.addLast(member);
            full = members.size() >= plan.size + plan.spares;
            if (closed) {
                member.child.kill();
            }
        }
        if (full) {
            started.complete(member.child.capabilities());
        }
        changed();
        dispatch();
        try {
            while (true) {
                hear(member, member.child.receive());
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            bury(member, e instanceof EOFException);
        }
    }

    private void hear(Member member, Reply reply) throws IOException {
        if (reply.hasProbed()) {
            member.probe.hear(reply);
            return;
        }
        Claim claim;
        Ledger.Account account;
        synchronized (this) {
            claim = member.claim;
            account = member.account;
        }
        if (claim == null) {
            throw new IOException("a reply to no request");
        }
        claim.heard = true;
        Optional<Grant> grant = errands.answer(reply, claim.tenant.caller(), account);
        if (grant.isPresent()) {
            member.child.grant(grant.get());
            return;
        }
        Runnable deliver = claim.tenant.hear(reply, member.child);
        if (reply.getLast()) {
            member.child.kill();
        }
        if (deliver == null) {
            return;
        }
        member.child.memory().truncate(0);
        // The child is free before the caller hears, so that the caller's next request finds it first.
        synchronized (this) {
            release(member, claim);
            member.idleSince = System.nanoTime();
            if (!member.child.dismissed()) {
                idle.addFirst(member);
            }
        }
        dispatch();
        deliver.run();
    }

    private void release(Member member, Claim claim) {
        member.claim = null;
        turns(claim).finished(claim.tenant.caller());
    }

    private Turns<Claim> turns(Claim claim) {
        return claim.lease ? leases : jobs;
    }

    /** A request that the dead child never read did not kill it, and goes to another. */
    private void bury(Member member, boolean readAll) {
        boolean expected = member.child.dismissed();
        Claim claim;
        synchronized (this) {
            members.remove(member);
            idle.remove(member);
            claim = member.claim;
        }
        changed();
        Death death = member.child.end(plan.role);
        Metrics.restart(plan.role.toString(), death.cause(expected));
        if (!expected) {
            LOG.warnf(
                    "The %s with process id %d %s; starting another",
                    plan.role, member.child.pid(), Death.describe(death.status()));
        }
        boolean retry = claim != null
                && !claim.heard
                && (!readAll || !claim.sent)
                && death.verdict() == null
                && claim.attempts <= plan.size + plan.spares
                && claim.tenant.waits();
        synchronized (this) {
            if (member.account != null) {
                member.account.close();
            }
            if (claim != null) {
                release(member, claim);
                if (retry) {
                    turns(claim).addFirst(claim.tenant.caller(), claim);
                }
            }
        }
        dispatch();
        if (claim != null && !retry) {
            claim.tenant.lose(death);
        }
    }

    private void refuseWaiting(Failure failure) {
        List<Claim> refused = new ArrayList<>();
        synchronized (this) {
            refused.addAll(jobs.drain());
            refused.addAll(leases.drain());
        }
        refused.forEach(claim -> claim.tenant.refuse(failure));
    }
}
