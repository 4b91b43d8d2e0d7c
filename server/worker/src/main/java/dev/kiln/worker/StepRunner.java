package dev.kiln.worker;

import dev.kiln.protocol.Journal;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Step;
import dev.kiln.protocol.v1.Steps;
import dev.kiln.runtime.device.Budget;
import dev.kiln.v1.OpenWorkspaceResponse;
import dev.kiln.v1.WorkspaceAnswer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Supplier;

/**
 * Paces a workspace's steps and their answers. A wait for the device, and a message, each cost more than a small run
 * does, so steps share them. But no answer is held back for long, unless the step after it is slow.
 */
final class StepRunner implements AutoCloseable {
    private static final long DELAY_NANOS = 1_000_000;
    private static final int MESSAGE_BYTES = 256 << 10;

    private final Workspace workspace;
    private final Front front;
    private final Journal journal;
    private final Budget budget;
    private final Queue<Supplier<WorkspaceAnswer>> started = new ArrayDeque<>();
    private OpenWorkspaceResponse.Builder answers = OpenWorkspaceResponse.newBuilder();
    private long answerBytes;
    private long stepsStarted;
    private long since;

    StepRunner(Workspace workspace, Front front, Journal journal, Budget budget) {
        this.workspace = workspace;
        this.front = front;
        this.journal = journal;
        this.budget = budget;
    }

    /** Gives the last of the replies, having sent any others. Steps after a fault get no answer. */
    Reply.Builder take(Steps steps) throws IOException {
        since = System.nanoTime();
        workspace.sharing.endLoans(steps.getEndedLoansList());
        for (Step step : steps.getStepsList()) {
            if (isDue()) {
                if (!finishStarted()) {
                    break;
                }
                send();
            }
            journal.begin(stepsStarted++);
            started.add(workspace.start(step));
            if (workspace.lost() || (step.hasDownload() && !finishStarted())) {
                break;
            }
        }
        var _ = finishStarted();
        return reply();
    }

    /** Says whether the workspace can go on. */
    private boolean finishStarted() throws IOException {
        while (!started.isEmpty()) {
            if (isDue()) {
                send();
            }
            journal.begin(stepsStarted - started.size());
            WorkspaceAnswer answer = started.remove().get();
            answers.addAnswers(answer);
            answerBytes += answer.getSerializedSize();
            if (answer.hasError() && workspace.lost()) {
                started.clear();
            }
        }
        return !workspace.lost();
    }

    private boolean isDue() {
        return answerBytes > MESSAGE_BYTES || System.nanoTime() - since > DELAY_NANOS;
    }

    private void send() throws IOException {
        if (answers.getAnswersCount() > 0) {
            budget.settle();
            front.send(reply().build());
        }
        since = System.nanoTime();
    }

    private Reply.Builder reply() {
        OpenWorkspaceResponse response = answers.build();
        answers = OpenWorkspaceResponse.newBuilder();
        answerBytes = 0;
        return Reply.newBuilder()
                .setAnswers(workspace
                        .sharing
                        .takeNews()
                        .setResponse(response.toByteString())
                        .setCount(response.getAnswersCount()));
    }

    @Override
    public void close() {
        workspace.close();
    }
}
