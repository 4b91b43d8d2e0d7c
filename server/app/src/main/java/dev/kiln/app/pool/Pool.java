package dev.kiln.app.pool;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Failures;
import dev.kiln.protocol.Role;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * A fixed number of children of one kind, each doing one job at a time.
 *
 * <p>Each place in the pool has a thread that starts a child, listens to its socket until it dies,
 * and starts another. Since that thread is always listening, an idle child's death is seen at once.
 * Whoever submits a job writes it to an idle child directly, and the listener completes it, so a
 * request wakes no thread of the pool on its way in. The child that worked last goes first: its code
 * and caches are the warmest.
 *
 * <p>The pool's lock guards its fields and those of its members. No I/O is done under it, and no
 * future is completed.
 */
public final class Pool {
    private static final Logger LOG = Logger.getLogger(Pool.class);

    /** Most abandoned jobs end within this time, which is far cheaper than warming a new child. */
    private static final Executor AFTER_GRACE = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS);

    private static final Duration RESTART_DELAY = Duration.ofSeconds(1);

    private static final class Task<T> {
        final Job<T> job;
        final CompletableFuture<T> result = new CompletableFuture<>();
        int attempts;

        Task(Job<T> job) {
            this.job = job;
        }

        /** Reads the reply now, while the job has the child; what it returns delivers the outcome. */
        Runnable read(Reply reply, Child child) {
            try {
                if (reply.hasFailed()) {
                    throw Failures.unpack(reply.getFailed());
                }
                T value = job.result(reply, child.memory());
                return () -> result.complete(value);
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                return () -> result.completeExceptionally(e);
            }
        }
    }

    private static final class Member {
        final Child child;

        @Nullable
        Task<?> task;
        /** The last task that was written to the socket in full. */
        @Nullable
        Task<?> sent;
        /** Whether the front is ending this child, so that it gets no more work. */
        boolean dismissed;

        Member(Child child) {
            this.child = child;
        }
    }

    private final Role role;
    private final int size;
    private final Function<Path, ProcessBuilder> command;
    private final Runnable onChange;
    private final Set<Member> members = new HashSet<>();
    private final Deque<Member> idle = new ArrayDeque<>();
    private final Deque<Task<?>> waiting = new ArrayDeque<>();
    private final CompletableFuture<GetCapabilitiesResponse> started = new CompletableFuture<>();
    private boolean closed;

    /** {@code onChange} runs after each change in the number of live children, until the pool is closed. */
    Pool(Role role, int size, Function<Path, ProcessBuilder> command, Runnable onChange) {
        this.role = role;
        this.size = size;
        this.command = command;
        this.onChange = onChange;
    }

    void start() {
        for (int i = 0; i < size; i++) {
            Thread.ofPlatform().name(role + "-" + i).daemon().start(this::keepFilled);
        }
    }

    /** What the children can do, once all are warm. Fails if one cannot start before then. */
    CompletableFuture<GetCapabilitiesResponse> started() {
        return started;
    }

    /** The number of warm children, busy or idle. */
    public synchronized int live() {
        return members.size();
    }

    /**
     * Gives the job to the next free child. The result completes on that child's listener.
     *
     * @param abandoned completes if nobody wants the result any more
     */
    public <T> CompletableFuture<T> submit(Job<T> job, CompletionStage<?> abandoned) {
        Task<T> task = new Task<>(job);
        synchronized (this) {
            waiting.addLast(task);
        }
        dispatch();
        abandoned.thenRun(() -> abandon(task));
        return task.result;
    }

    void close() {
        synchronized (this) {
            closed = true;
            members.forEach(this::dismiss);
        }
        dispatch();
    }

    /** Pairs one waiting task with an idle child. Follows each step that adds either. */
    private void dispatch() {
        if (isClosed()) {
            failWaiting("the server is stopping");
            return;
        }
        Member member;
        Task<?> task;
        synchronized (this) {
            if (idle.isEmpty() || waiting.isEmpty()) {
                return;
            }
            member = idle.removeFirst();
            task = waiting.removeFirst();
            member.task = task;
            task.attempts++;
        }
        try {
            member.child.connection().send(task.job.request(member.child.memory()));
            synchronized (this) {
                member.sent = task;
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            LOG.warnf("Cannot reach %s %d: %s", role, member.child.process().pid(), e);
            member.child.kill();
        }
    }

    private void abandon(Task<?> task) {
        if (!task.result.cancel(false)) {
            return;
        }
        synchronized (this) {
            waiting.remove(task);
        }
        AFTER_GRACE.execute(() -> {
            synchronized (this) {
                members.stream().filter(member -> member.task == task).forEach(this::dismiss);
            }
        });
    }

    private synchronized void dismiss(Member member) {
        member.dismissed = true;
        member.child.kill();
    }

    private synchronized boolean isClosed() {
        return closed;
    }

    private void changed() {
        if (!isClosed()) {
            onChange.run();
        }
    }

    private void keepFilled() {
        while (!isClosed()) {
            try (Child child = Child.start(command)) {
                listen(new Member(child));
            } catch (IOException e) {
                String problem = "a new " + role + " " + e.getMessage();
                if (!started.completeExceptionally(new Failure(Reason.SERVER_UNAVAILABLE, problem))) {
                    LOG.error(problem);
                }
                if (live() == 0) {
                    failWaiting(problem);
                }
                LockSupport.parkNanos(RESTART_DELAY.toNanos());
            }
        }
    }

    private void listen(Member member) {
        int live;
        synchronized (this) {
            members.add(member);
            idle.addLast(member);
            live = members.size();
        }
        if (live == size) {
            started.complete(member.child.hello().getCapabilities());
        }
        changed();
        dispatch();
        try {
            while (true) {
                finish(member, member.child.connection().receive(Reply.parser()));
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            bury(member, e instanceof EOFException);
        }
    }

    private void finish(Member member, Reply reply) throws IOException {
        Task<?> task;
        synchronized (this) {
            task = member.task;
        }
        if (task == null) {
            throw new IOException("a reply to no request");
        }
        Runnable deliver = task.read(reply, member.child);
        member.child.memory().truncate(0);
        // The child is free before the caller hears, so that the caller's next request finds it first.
        synchronized (this) {
            member.task = null;
            member.sent = null;
            member.dismissed |= reply.getLast();
            if (!member.dismissed) {
                idle.addFirst(member);
            }
        }
        dispatch();
        deliver.run();
    }

    /** A task that the dead child never read did not kill it, and goes to another. */
    private void bury(Member member, boolean readAll) {
        Task<?> task;
        boolean retry;
        boolean expected;
        synchronized (this) {
            members.remove(member);
            idle.remove(member);
            task = member.task;
            expected = member.dismissed;
            retry = task != null
                    && !task.result.isDone()
                    && (closed || !readAll || member.sent != task)
                    && task.attempts <= size;
            if (task != null && retry) {
                waiting.addFirst(task);
            }
        }
        changed();
        String end = member.child.end();
        if (!expected) {
            LOG.warnf(
                    "The %s with process id %d %s; starting another",
                    role, member.child.process().pid(), end);
        }
        if (retry) {
            dispatch();
        } else if (task != null) {
            String hint = role == Role.EXECUTOR && end.equals(Child.CRASHED)
                    ? "; the program probably reached outside its memory, or divided an integer by zero"
                    : "";
            task.result.completeExceptionally(
                    new Failure(Reason.WORKER_DIED, "the " + role + " " + end + " while it had this request" + hint));
        }
    }

    private void failWaiting(String problem) {
        List<Task<?>> failed;
        synchronized (this) {
            failed = new ArrayList<>(waiting);
            waiting.clear();
        }
        failed.forEach(task -> task.result.completeExceptionally(new Failure(Reason.SERVER_UNAVAILABLE, problem)));
    }
}
