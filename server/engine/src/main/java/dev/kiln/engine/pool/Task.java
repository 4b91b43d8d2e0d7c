package dev.kiln.engine.pool;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.config.LimitSettings;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Reply;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A job on its way through a pool. */
final class Task<T> implements Tenant {
    /** Most abandoned jobs end within this time, which is far cheaper than warming a new child. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Job<T> job;
    private final Visit visit;
    private final Pool.Plan plan;
    private final CompletableFuture<T> result = new CompletableFuture<>();
    private final long queued = System.nanoTime();
    private volatile long begun = queued;
    private volatile long abandoned;
    private volatile boolean running;
    private volatile boolean swollen;

    Task(Job<T> job, Visit visit, Pool.Plan plan) {
        this.job = job;
        this.visit = visit;
        this.plan = plan;
    }

    CompletableFuture<T> result() {
        return result;
    }

    void abandon() {
        abandoned = System.nanoTime();
        result.cancel(false);
    }

    @Override
    public Caller caller() {
        return visit.caller();
    }

    @Override
    public void begin(Child child) throws IOException {
        begun = System.nanoTime();
        running = true;
        child.send(job.request(child.memory()));
    }

    /** Reads the reply now, while the job has the child's shared file. */
    @Override
    public synchronized Runnable hear(Reply reply, Child child) {
        running = false;
        visit.trace().job(plan.role(), queued, begun, reply);
        try {
            if (reply.hasFailed()) {
                throw job.failure(Failure.of(reply.getFailed()), reply.getLast());
            }
            T value = job.result(reply, child.memory());
            return () -> result.complete(value);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            return () -> result.completeExceptionally(e);
        } finally {
            // What the allocator keeps would count against the next caller's program.
            if (swollen) {
                child.kill();
            }
        }
    }

    @Override
    public synchronized void watch(Child child) {
        long now = System.nanoTime();
        if (!running) {
            return;
        }
        if (result.isCancelled() && now - abandoned > GRACE_NANOS) {
            child.kill();
        } else if (job.isStopped()) {
            child.kill(new Failure(Reason.RUN_STOPPED, "the run was stopped"));
        } else if (now - begun > plan.timeLimit().toNanos()) {
            String work = plan.role() == Role.COMPILER ? "compile" : "run";
            child.kill(LimitSettings.tooLong("the " + work + " went on", "max-" + work + "-time", plan.timeLimit()));
        } else if (plan.role() == Role.COMPILER) {
            long bytes = child.residentBytes();
            swollen |= bytes > plan.memoryLimit() / 4 * 3;
            if (bytes > plan.memoryLimit()) {
                child.kill(new Failure(
                        Reason.OUT_OF_MEMORY,
                        "the compile needs more than kiln.max-compile-memory, " + plan.memoryLimit() + " bytes"));
            }
        }
    }

    @Override
    public void lose(Death death) {
        visit.trace().job(plan.role(), queued, begun, Reply.getDefaultInstance());
        refuse(job.failure(death));
    }

    @Override
    public void refuse(Failure failure) {
        result.completeExceptionally(failure);
    }

    @Override
    public boolean waits() {
        return !result.isDone();
    }
}
