package dev.kiln.worker;

import dev.kiln.protocol.v1.StageTime;
import java.util.ArrayList;
import java.util.List;

/** Times the stages of one request, for the front's metrics and spans. */
final class StageClock {
    private final List<StageTime> stages = new ArrayList<>();
    private long since;

    void start() {
        stages.clear();
        since = System.nanoTime();
    }

    void end(String stage) {
        long now = System.nanoTime();
        stages.add(StageTime.newBuilder().setName(stage).setNanos(now - since).build());
        since = now;
    }

    List<StageTime> stages() {
        return stages;
    }
}
