package dev.kiln.engine.pool;

import dev.kiln.engine.caller.Ledger;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.pool.Placement.Claim;
import dev.kiln.engine.pool.Placement.Member;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Grant;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The children of one kind, each with one {@link Tenant} at a time. Its {@link Placement} pairs them, and its {@link Supervisor} starts them.
 *
 * <p>Each child's thread listens to its socket until it dies, so an idle child's death is seen at once. Whoever submits a job
 * writes it to an idle child directly, and the listener completes it, so a request wakes no thread of the pool on its way in.
 *
 * <p>The pool's lock guards the placement. No I/O that may block is done under it, and no tenant is told anything.
 */
public final class Pool {
    private static final Logger LOG = Logger.getLogger(Pool.class.getName());
    private static final Duration WATCH_PERIOD = Duration.ofMillis(50);

    /**
     * How a pool is to be.
     *
     * @param size how many jobs run at once. A caller with none running may also take a spare.
     * @param memoryLimit for a compiler's process; the ledger limits executors
     */
    record Plan(Role role, int size, int spares, int maxQueueLength, Duration timeLimit, long memoryLimit) {}

    /** How many children are in each state, and how many tenants wait for one. */
    public record Census(int idle, int busy, int starting, int waiting) {}

    private final Plan plan;
    private final Placement placement;
    private final Supervisor supervisor;
    private final Errands errands;
    private final Observer observer;
    private boolean open;

    Pool(Plan plan, Supervisor.Starter starter, Ledger ledger, Errands errands, Observer observer) {
        this.plan = plan;
        this.errands = errands;
        this.observer = observer;
        placement = new Placement(plan, ledger);
        supervisor = new Supervisor(plan.role, starter, new Supervisor.Keeper() {
            @Override
            public void keep(Child child) {
                listen(new Member(child, new Probe(child, observer)));
            }

            @Override
            public void startFailed(Failure failure) {
                changed();
                if (isHelpless()) {
                    refuseWaiting(failure);
                }
            }

            @Override
            public void retry() {
                dispatch();
            }
        });
    }

    void start() {
        synchronized (this) {
            open = true;
        }
        if (plan.size == 0) {
            started().complete(GetCapabilitiesResponse.getDefaultInstance());
        }
        dispatch();
        Thread.ofPlatform().name(plan.role + "-watch").daemon().start(this::watch);
    }

    /** What the children can do, once all are warm. Fails if one cannot start before then. */
    CompletableFuture<GetCapabilitiesResponse> started() {
        return supervisor.started();
    }

    public synchronized Census census() {
        return new Census(
                placement.idle.size(),
                placement.jobs.running() + placement.leases.running(),
                supervisor.starting(),
                placement.jobs.waiting() + placement.leases.waiting());
    }

    /** The number of warm children. While no new one can start, those that workspaces have do not count. */
    public synchronized int live() {
        return supervisor.isHopeless() ? placement.pooled() : placement.members.size();
    }

    /** Whether it has a child for its work, and all of its devices. A pool of no size has no work. */
    synchronized boolean ready() {
        return plan.size == 0 || (live() > 0 && !supervisor.hasLostDevice());
    }

    /** Whether it is not ready, and keeps failing to mend that. */
    synchronized boolean stuck() {
        return supervisor.isHopeless() && !ready();
    }

    private synchronized boolean isHelpless() {
        return supervisor.isHopeless() && placement.jobs.running() == 0;
    }

    /** Gives the job to a child when its caller's turn comes. The result completes on that child's listener. */
    public <T> CompletableFuture<T> submit(Job<T> job, Visit visit) {
        Task<T> task = new Task<>(job, visit, plan);
        Claim claim = new Claim(task, false);
        synchronized (this) {
            if (placement.jobs.waiting(visit.caller()) >= plan.maxQueueLength) {
                return CompletableFuture.failedFuture(new Failure(
                        Reason.OVERLOADED,
                        "the caller has %d requests waiting for %ss, which is kiln.max-queue-length; try again later"
                                .formatted(plan.maxQueueLength, plan.role)));
            }
            placement.jobs.addLast(visit.caller(), claim);
        }
        dispatch();
        visit.left().thenRun(() -> {
            task.abandon();
            synchronized (this) {
                placement.jobs.remove(visit.caller(), claim);
            }
        });
        return task.result();
    }

    /** Gives the tenant a child for as long as it likes. */
    public void lease(Tenant tenant) {
        synchronized (this) {
            placement.leases.addLast(tenant.caller(), new Claim(tenant, true));
        }
        dispatch();
    }

    void close() {
        List<Child> children;
        synchronized (this) {
            supervisor.stop();
            children = placement.members.stream().map(member -> member.child).toList();
        }
        for (Child child : children) {
            child.kill(stopping());
            // The JVM may end before the child's listener has done this.
            child.shared().ifPresent(SharedDirectory::remove);
        }
        started().completeExceptionally(stopping());
        dispatch();
    }

    private static Failure stopping() {
        return new Failure(Reason.SERVER_UNAVAILABLE, "the server is stopping");
    }

    /** Pairs waiting tenants with idle children, and starts the children that are lacking. Follows every change. */
    private void dispatch() {
        if (supervisor.isStopped()) {
            refuseWaiting(stopping());
            return;
        }
        for (Placement.Assignment next = assign(); next != null; next = assign()) {
            Child child = next.member().child;
            try {
                next.claim().tenant.begin(child);
                next.claim().sent = true;
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                LOG.warning("Cannot reach %s %d: %s".formatted(plan.role, child.pid(), e));
                child.kill();
            }
        }
    }

    private synchronized Placement.@Nullable Assignment assign() {
        Placement.Assignment next = placement.next();
        if (next == null && open) {
            supervisor.supply(placement.lacking());
        }
        return next;
    }

    private void changed() {
        if (!supervisor.isStopped()) {
            observer.changed();
        }
    }

    private void watch() {
        while (!supervisor.isStopped()) {
            LockSupport.parkNanos(WATCH_PERIOD.toNanos());
            Map<Child, Tenant> busy = new HashMap<>();
            synchronized (this) {
                placement.endSurplus();
                placement.evictBorrower();
                placement.idle.forEach(member -> member.probe.sendIfDue());
                for (Member member : placement.members) {
                    if (member.claim != null) {
                        busy.put(member.child, member.claim.tenant);
                    }
                }
            }
            busy.forEach((child, tenant) -> tenant.watch(child));
            // Time alone can let a job borrow a spare.
            dispatch();
        }
    }

    private void listen(Member member) {
        boolean full;
        synchronized (this) {
            supervisor.arrived();
            placement.add(member);
            full = placement.members.size() >= plan.size + plan.spares;
            if (supervisor.isStopped()) {
                member.child.kill();
            }
        }
        if (full) {
            started().complete(member.child.capabilities());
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
            placement.release(member, claim);
        }
        dispatch();
        deliver.run();
    }

    /** A request that the dead child never read did not kill it, and goes to another. */
    private void bury(Member member, boolean readAll) {
        boolean expected = member.child.dismissed();
        Claim claim;
        synchronized (this) {
            placement.remove(member);
            claim = member.claim;
        }
        changed();
        Death death = member.child.end(plan.role);
        observer.ended(plan.role, death.cause(expected));
        if (!expected) {
            LOG.warning("The %s with process id %d %s; starting another"
                    .formatted(plan.role, member.child.pid(), Death.describe(death.status())));
        }
        boolean retry = claim != null
                && (Placement.wasEvicted(claim)
                        || (!claim.heard && (!readAll || !claim.sent) && claim.attempts <= plan.size + plan.spares))
                && death.verdict() == null
                && claim.tenant.waits();
        synchronized (this) {
            if (member.account != null) {
                member.account.close();
            }
            if (claim != null) {
                placement.release(member, claim);
                if (retry) {
                    placement.turns(claim).addFirst(claim.tenant.caller(), claim);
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
            refused.addAll(placement.jobs.drain());
            refused.addAll(placement.leases.drain());
        }
        refused.forEach(claim -> claim.tenant.refuse(failure));
    }
}
