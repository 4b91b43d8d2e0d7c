package dev.kiln.engine.workspace;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.config.LimitSettings;
import dev.kiln.engine.config.Settings;
import dev.kiln.engine.pool.Child;
import dev.kiln.engine.pool.Death;
import dev.kiln.engine.pool.SharedDirectory;
import dev.kiln.engine.pool.Tenant;
import dev.kiln.engine.service.Artifacts;
import dev.kiln.engine.service.Crashes;
import dev.kiln.engine.service.Faults;
import dev.kiln.engine.service.Suspect;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.Answers;
import dev.kiln.protocol.Chunks;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.protocol.v1.StepAnswers;
import dev.kiln.protocol.v1.Steps;
import dev.kiln.v1.Device;
import dev.kiln.v1.OpenWorkspaceResponse;
import dev.kiln.v1.WorkspaceAnswer;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One workspace's tie between its client and its executor.
 *
 * <p>The stream's thread sends steps, and the executor's listener passes answers back. Each blocks when the side that it
 * writes to is slow, so neither holds more than a few messages. A client that ends in good order leaves the executor to
 * its caller's next request. Every other end kills the executor, which frees all that it held.
 *
 * <p>The monitor guards the fields, and is not held while anything is written.
 */
final class Workspace implements Tenant {
    /**
     * What must be known of a step until it is answered.
     *
     * @param program a run's
     * @param slot whether it holds a slot of the shared file
     */
    record Pending(@Nullable Program program, boolean slot) {
        static final Pending PLAIN = new Pending(null, false);
        static final Pending UPLOAD = new Pending(null, true);
    }

    record Program(Artifacts.Linked linked, Suspect suspect) {}

    private final Client client;
    private final Visit visit;
    private final Workspaces.Seat seat;
    private final Settings settings;
    private final Crashes crashes;
    private final Loans loans;
    private final Deque<Pending> unanswered = new ArrayDeque<>();

    private @Nullable Child child;
    private boolean opened;
    private boolean closing;
    private boolean ended;
    private long answered;
    private int freeSlots = Chunks.SLOTS;

    /** Completes to abandon the compile that the stream's thread waits for, if it does. */
    private @Nullable CompletableFuture<Boolean> compiling;

    private boolean waitsForClient;

    /** When the executor last began a step, or the client's silence began. */
    private long since = System.nanoTime();

    Workspace(Client client, Visit visit, Workspaces.Seat seat, Settings settings, Crashes crashes, Loans loans) {
        this.loans = loans;
        this.crashes = crashes;
        this.client = client;
        this.visit = visit;
        this.seat = seat;
        this.settings = settings;
    }

    void send(Steps steps, List<Pending> notes) throws IOException {
        Child executor;
        synchronized (this) {
            executor = awaitExecutor(() -> true);
            if (unanswered.isEmpty()) {
                since = System.nanoTime();
            }
            unanswered.addAll(notes);
        }
        executor.send(Request.newBuilder().setSteps(steps).build());
    }

    /** Waits until the executor has opened one. */
    synchronized Device awaitDevice() throws IOException {
        awaitExecutor(() -> true);
        return seat.device();
    }

    /** Waits until the executor has opened the workspace. {@code command} needs the directory. */
    synchronized SharedDirectory awaitSharedDirectory(String command) throws IOException {
        return awaitExecutor(() -> true)
                .shared()
                .orElseThrow(() -> new Failure(
                        Reason.SHARING_NOT_AVAILABLE,
                        command + ": this server shares no memory; its operator can set kiln.shared-memory-directory"));
    }

    /** Waits until the next slot is free, and gives the shared file. */
    synchronized FileChannel awaitSlot() throws IOException {
        Child executor = awaitExecutor(() -> freeSlots > 0);
        freeSlots--;
        return executor.memory();
    }

    /** Waits for a compile, which is abandoned if the workspace ends. */
    <T> T await(Function<Visit, CompletableFuture<T>> compile) throws IOException {
        CompletableFuture<Boolean> left = new CompletableFuture<>();
        synchronized (this) {
            awaitExecutor(() -> true);
            compiling = left;
        }
        try {
            return compile.apply(visit.until(left)).join();
        } catch (CompletionException | CancellationException e) {
            if (left.isDone()) {
                throw new EOFException("the workspace has ended");
            }
            throw e.getCause() instanceof Failure failure ? failure : e;
        } finally {
            synchronized (this) {
                compiling = null;
                if (unanswered.isEmpty()) {
                    since = System.nanoTime();
                }
            }
        }
    }

    /** Frees the buffers once the steps so far are done, and then ends the stream. */
    void close() throws IOException {
        Child executor;
        synchronized (this) {
            executor = awaitExecutor(unanswered::isEmpty);
            closing = true;
            since = System.nanoTime();
        }
        endLoans();
        executor.send(Request.newBuilder().setClose(true).build());
    }

    /** A borrower would go on reading memory that is no longer there, or that no limit counts. */
    private void endLoans() {
        for (Workspace borrower : loans.leave(this)) {
            borrower.loseLender();
        }
    }

    private synchronized void loseLender() {
        if (child != null) {
            child.kill(new Failure(Reason.WORKSPACE_LOST, "a workspace ended while this one had borrowed from it"));
        }
    }

    /** Nobody wants any more answers. */
    void abandon() {
        markEnded();
        killExecutor();
    }

    synchronized void killExecutor() {
        if (child != null) {
            child.kill();
        }
    }

    private Child awaitExecutor(BooleanSupplier ready) throws IOException {
        try {
            while (!ended && !(opened && ready.getAsBoolean())) {
                wait();
            }
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
        if (ended) {
            throw new EOFException("the workspace has ended");
        }
        return Objects.requireNonNull(child);
    }

    private void markEnded() {
        CompletableFuture<Boolean> compile;
        synchronized (this) {
            ended = true;
            compile = compiling;
            notifyAll();
        }
        if (compile != null) {
            compile.complete(true);
        }
    }

    /** The client hears last, so that a workspace that it opens next finds the seat free. */
    private void finish(@Nullable Failure failure) {
        markEnded();
        endLoans();
        seat.leave();
        client.end(failure);
    }

    @Override
    public Caller caller() {
        return visit.caller();
    }

    @Override
    public void begin(Child executor) throws IOException {
        synchronized (this) {
            child = executor;
            since = System.nanoTime();
        }
        executor.send(Request.newBuilder().setOpen(seat.request()).build());
    }

    @Override
    public @Nullable Runnable hear(Reply reply, Child executor) {
        switch (reply.getOutcomeCase()) {
            case ANSWERS -> {
                executor.shared().ifPresent(directory -> loans.hear(this, directory, reply.getAnswers()));
                List<Pending> steps = pass(reply.getAnswers());
                if (reply.getLast()) {
                    Failure fault = new Failure(Reason.PROGRAM_FAILED, "a fault has spoiled its device");
                    blame(steps.getLast(), fault);
                    executor.kill(fault);
                } else {
                    steps.forEach(this::acquit);
                }
            }
            case OPENED -> open(reply.getOpened());
            case DONE -> {
                synchronized (this) {
                    child = null;
                }
                return () -> finish(null);
            }
            default -> executor.kill(Failure.of(reply.getFailed()));
        }
        return null;
    }

    private void open(String device) {
        seat.settleOn(device);
        send(List.of(WorkspaceAnswer.newBuilder().setOpened(seat.device()).build()));
        synchronized (this) {
            opened = true;
            since = System.nanoTime();
            notifyAll();
            if (ended) {
                killExecutor();
            }
        }
    }

    private void blame(Pending step, Failure failure) {
        if (step.program != null) {
            crashes.crashed(step.program.suspect, failure, "");
        }
    }

    private void acquit(Pending step) {
        if (step.program != null) {
            crashes.survived(step.program.suspect);
        }
    }

    /** Passes answers to the client, and gives their steps. */
    private List<Pending> pass(StepAnswers answers) {
        List<Pending> steps = new ArrayList<>();
        synchronized (this) {
            waitsForClient = true;
            since = System.nanoTime();
        }
        client.awaitRoom();
        client.send(answers.getResponse());
        synchronized (this) {
            for (int i = 0; i < answers.getCount(); i++) {
                steps.add(unanswered.remove());
                freeSlots += steps.getLast().slot ? 1 : 0;
            }
            answered += answers.getCount();
            waitsForClient = false;
            since = System.nanoTime();
            notifyAll();
        }
        return steps;
    }

    private void send(List<WorkspaceAnswer> answers) {
        client.send(OpenWorkspaceResponse.newBuilder()
                .addAllAnswers(answers)
                .build()
                .toByteString());
    }

    @Override
    public void watch(Child executor) {
        Failure idle;
        synchronized (this) {
            long nanos = System.nanoTime() - since;
            if (child == null) {
                return;
            }
            if (!waitsForClient && (!opened || closing || !unanswered.isEmpty())) {
                if (nanos > settings.maxRunTime.toNanos()) {
                    executor.kill(LimitSettings.tooLong("the command went on", "max-run-time", settings.maxRunTime));
                }
                return;
            }
            if (compiling != null && !waitsForClient) {
                return;
            }
            if (nanos <= settings.maxIdleTime.toNanos()) {
                return;
            }
            idle = LimitSettings.tooLong("its client did nothing", "max-idle-time", settings.maxIdleTime);
            executor.kill(idle);
        }
        // The listener may be waiting for the client, and would not see the executor die.
        finish(lost(idle));
    }

    @Override
    public void lose(Death death) {
        List<Pending> steps;
        long position;
        boolean wasOpened;
        synchronized (this) {
            steps = List.copyOf(unanswered);
            position = death.journal().step() - answered;
            wasOpened = opened;
        }
        if (!wasOpened || position < 0 || position >= steps.size()) {
            finish(wasOpened ? lost(death.failure()) : death.failure());
            return;
        }
        Pending fatal = steps.get((int) position);
        Failure cause = fatal.program == null ? death.failure() : Faults.ofRun(death, fatal.program.linked);
        if (death.crashed()) {
            blame(fatal, cause);
        }
        // The steps just before the fatal one may have ended well, but their answers died with it.
        List<WorkspaceAnswer> answers = new ArrayList<>(Collections.nCopies(
                (int) position, answer(new Failure(Reason.WORKSPACE_LOST, "a later command failed"))));
        answers.add(answer(cause));
        send(answers);
        finish(lost(cause));
    }

    private static WorkspaceAnswer answer(Failure failure) {
        return WorkspaceAnswer.newBuilder()
                .setError(failure.toCommandError().toBuilder().setMessage(failure.getMessage() + Answers.BUFFERS_LOST))
                .build();
    }

    private static Failure lost(Failure cause) {
        return new Failure(
                Reason.WORKSPACE_LOST, "the workspace has ended, and its buffers are lost: " + cause.getMessage());
    }

    @Override
    public void refuse(Failure failure) {
        finish(failure);
    }

    @Override
    public synchronized boolean waits() {
        return !ended;
    }
}
