package dev.kiln.engine.workspace;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.config.Settings;
import dev.kiln.engine.pool.Pool;
import dev.kiln.engine.pool.Pools;
import dev.kiln.engine.service.Artifacts;
import dev.kiln.engine.service.Capabilities;
import dev.kiln.engine.service.Crashes;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.v1.Open;
import dev.kiln.v1.Device;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.OpenWorkspaceRequest;
import dev.kiln.v1.WorkspaceCommand;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** The OpenWorkspace call: keeps count of the open workspaces, and spreads them over the GPUs. */
public final class Workspaces {
    /** One workspace's place in the counts. */
    final class Seat {
        private final Caller caller;
        private final List<Device> choice;
        private final List<Diagnostic> warnings;
        private volatile Device device;

        /** {@code choice} has the best first. */
        private Seat(Caller caller, List<Device> choice, List<Diagnostic> warnings) {
            this.caller = caller;
            this.choice = choice;
            this.warnings = warnings;
            device = choice.getFirst();
        }

        Open request() {
            return Open.newBuilder()
                    .addAllDevices(choice.stream().map(Device::getName).toList())
                    .addAllWarnings(warnings)
                    .build();
        }

        /** Notes which of the devices the executor could open. */
        void settleOn(String name) {
            device = choice.stream()
                    .filter(each -> each.getName().equals(name))
                    .findFirst()
                    .orElseThrow();
        }

        Device device() {
            return device;
        }

        void leave() {
            synchronized (Workspaces.this) {
                seats.remove(this);
            }
        }
    }

    private final Settings settings;
    private final Capabilities capabilities;
    private final Artifacts artifacts;
    private final Crashes crashes;
    private final Pool executors;
    private final Loans loans = new Loans();
    private final Set<Seat> seats = new HashSet<>();

    public Workspaces(Settings settings, Capabilities capabilities, Artifacts artifacts, Crashes crashes, Pools pools) {
        this.crashes = crashes;
        this.settings = settings;
        this.capabilities = capabilities;
        this.artifacts = artifacts;
        executors = pools.executors();
    }

    /** How many are open. */
    public synchronized int open() {
        return seats.size();
    }

    /**
     * Serves a stream on this thread, until its client has sent its last command or it has ended.
     *
     * @throws Failure if the workspace cannot be opened
     */
    public void serve(Client client, Visit visit) {
        Workspace workspace = null;
        try {
            Commands commands = null;
            for (OpenWorkspaceRequest request = client.take(); request != null; request = client.take()) {
                for (WorkspaceCommand command : request.getCommandsList()) {
                    if (commands == null) {
                        Seat seat = seat(visit.caller(), command);
                        workspace = new Workspace(client, visit, seat, settings, crashes, loans);
                        visit.left().thenRun(workspace::abandon);
                        executors.lease(workspace);
                        commands = new Commands(workspace, artifacts, crashes, loans);
                    } else {
                        commands.add(command);
                    }
                }
                if (commands != null) {
                    commands.flush();
                }
            }
            if (workspace == null) {
                client.end(null);
            } else {
                workspace.close();
            }
        } catch (IOException e) {
            // The executor is gone, and its listener tells the client how.
            Objects.requireNonNull(workspace).killExecutor();
        } catch (RuntimeException | OutOfMemoryError e) {
            if (e instanceof Failure failure) {
                // Otherwise the executor's death might be what the client hears of.
                client.end(failure);
            }
            if (workspace != null) {
                workspace.abandon();
            }
            throw e;
        }
    }

    private Seat seat(Caller caller, WorkspaceCommand first) {
        if (!first.hasOpen()) {
            throw new Failure(Reason.INVALID_REQUEST, "commands[0]: a workspace's first command is open");
        }
        List<Device> choice = capabilities.devices(first.getOpen().getDevice());
        synchronized (this) {
            checkRoom(
                    "the caller",
                    count(seat -> seat.caller.equals(caller)),
                    settings.maxWorkspacesPerCaller,
                    "-per-caller");
            checkRoom("the server", seats.size(), settings.maxWorkspaces, "");
            List<Device> emptiestFirst = choice.stream()
                    .sorted(Comparator.comparingLong(device -> count(seat -> seat.device.equals(device))))
                    .toList();
            Seat seat = new Seat(
                    caller, emptiestFirst, capabilities.warnings(first.getOpen().getDevice()));
            seats.add(seat);
            return seat;
        }
    }

    private long count(Predicate<Seat> which) {
        return seats.stream().filter(which).count();
    }

    private static void checkRoom(String who, long open, int limit, String suffix) {
        if (open >= limit) {
            throw new Failure(
                    Reason.OVERLOADED,
                    "%s has %d workspaces open, which is kiln.max-workspaces%s; try again when one has ended"
                            .formatted(who, open, suffix));
        }
    }
}
