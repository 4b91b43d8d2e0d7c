package dev.kiln.engine.workspace;

import com.google.protobuf.ByteString;
import dev.kiln.engine.pool.SharedDirectory;
import dev.kiln.engine.pool.SharedFile;
import dev.kiln.engine.service.Artifacts;
import dev.kiln.engine.service.Crashes;
import dev.kiln.engine.service.Runs;
import dev.kiln.engine.service.Source;
import dev.kiln.engine.service.Suspect;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.StageOptions;
import dev.kiln.internal.Watching;
import dev.kiln.protocol.Chunks;
import dev.kiln.protocol.v1.Call;
import dev.kiln.protocol.v1.Step;
import dev.kiln.protocol.v1.Steps;
import dev.kiln.protocol.v1.Upload;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Device;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.UploadCommand;
import dev.kiln.v1.WorkspaceCommand;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/** Turns a workspace's commands into its executor's steps: compiles programs, and puts uploads in the shared file. */
final class Commands {
    /** How many programs the executor keeps for a workspace. Their artifact ids work even if the cache drops them. */
    private static final int MAX_PROGRAMS = 256;

    /** A program and its artifact id have one name. {@code repeated} are options that a run gave beside an id. */
    private record Name(String digest, CompileOptions repeated, String entry, Watching watching) {}

    private record Known(int number, Workspace.Program program) {}

    private final Workspace workspace;
    private final Artifacts artifacts;
    private final Crashes crashes;
    private final Loans loans;

    /** The least recently used first. */
    private final SequencedMap<Name, Known> programs = new LinkedHashMap<>(16, 0.75f, true);

    private final List<Workspace.Pending> pending = new ArrayList<>();
    private Steps.Builder steps = Steps.newBuilder();
    private int nextSlot;

    Commands(Workspace workspace, Artifacts artifacts, Crashes crashes, Loans loans) {
        this.loans = loans;
        this.crashes = crashes;
        this.workspace = workspace;
        this.artifacts = artifacts;
    }

    void add(WorkspaceCommand command) throws IOException {
        try {
            switch (command.getKindCase()) {
                case ALLOCATE -> add(Step.newBuilder().setAllocate(command.getAllocate()));
                case DOWNLOAD -> add(Step.newBuilder().setDownload(command.getDownload()));
                case FREE -> add(Step.newBuilder().setFree(command.getFree()));
                case SLICE -> add(Step.newBuilder().setSlice(command.getSlice()));
                case COPY -> add(Step.newBuilder().setCopy(command.getCopy()));
                case ALLOCATE_SHARED -> add(withFile("allocate_shared").setAllocateShared(command.getAllocateShared()));
                case LEND -> add(withFile("lend").setLend(command.getLend()));
                case BORROW ->
                    add(loans.borrow(workspace, workspace.awaitSharedDirectory("borrow"), command.getBorrow()));
                case EXPORT_IPC -> add(ifSharing("export_ipc").setExportIpc(command.getExportIpc()));
                case IMPORT_IPC -> add(ifSharing("import_ipc").setImportIpc(command.getImportIpc()));
                case UPLOAD -> upload(command.getUpload());
                case RUN -> run(command.getRun());
                case OPEN -> throw new Failure(Reason.INVALID_REQUEST, "open: the workspace is open already");
                case KIND_NOT_SET ->
                    throw new Failure(
                            Reason.INVALID_REQUEST,
                            "give one of allocate, upload, download, run and free, or another command");
            }
        } catch (Failure failure) {
            add(Step.newBuilder().setRefused(failure.toCommandError()));
        }
    }

    /** Sends the steps so far. It must precede any wait. */
    void flush() throws IOException {
        if (!pending.isEmpty()) {
            workspace.send(steps.addAllEndedLoans(loans.takeEnded(workspace)).build(), pending);
            steps = Steps.newBuilder();
            pending.clear();
        }
    }

    private Step.Builder ifSharing(String command) throws IOException {
        var _ = workspace.awaitSharedDirectory(command);
        return Step.newBuilder();
    }

    private Step.Builder withFile(String command) throws IOException {
        SharedDirectory directory = workspace.awaitSharedDirectory(command);
        try {
            return Step.newBuilder().setFile(directory.newFile());
        } catch (IOException e) {
            throw new Failure(
                    Reason.SHARING_NOT_AVAILABLE,
                    command + ": the server cannot make a file in kiln.shared-memory-directory: "
                            + e.getClass().getSimpleName());
        }
    }

    private void add(Step.Builder step) {
        add(step, Workspace.Pending.PLAIN);
    }

    private void add(Step.Builder step, Workspace.Pending note) {
        steps.addSteps(step);
        pending.add(note);
    }

    private void upload(UploadCommand command) throws IOException {
        ByteString data = command.getData();
        Chunks.checkSize(data.size(), "upload.data");
        flush();
        SharedFile.write(workspace.awaitSlot(), Chunks.offset(nextSlot), data);
        Upload.Builder upload = Upload.newBuilder()
                .setBuffer(command.getBuffer())
                .setOffset(command.getOffset())
                .setSlot(nextSlot)
                .setLength(data.size());
        add(Step.newBuilder().setUpload(upload), Workspace.Pending.UPLOAD);
        nextSlot = (nextSlot + 1) % Chunks.SLOTS;
    }

    private void run(RunRequest request) throws IOException {
        Device device = workspace.awaitDevice();
        checkDevice(request.getDevice(), device);
        if (request.getSanitize() && !device.getChip().isEmpty()) {
            throw Runs.cannotSanitize(device.getName(), "open the workspace on 'cpu'");
        }
        if (StageOptions.areIn(request.getOptions())) {
            String field = StageOptions.of(request.getOptions())
                    .getAllFields()
                    .keySet()
                    .iterator()
                    .next()
                    .getName();
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "options." + field
                            + ": a run in a workspace shows no stages; use the Run call, whose code is the same");
        }
        Watching watching = Watching.of(request, device.getChip());
        Name name = request.hasArtifactId()
                ? new Name(Source.digestOf(request.getArtifactId()), request.getOptions(), request.getEntry(), watching)
                : new Name(
                        artifacts.source(request, workspace.caller()).digest(),
                        CompileOptions.getDefaultInstance(),
                        request.getEntry(),
                        watching);
        Call.Builder call = Call.newBuilder()
                .addAllArguments(request.getArgumentsList())
                .setPlainValues(request.getPlainValues())
                .setProfile(request.getProfile());
        Known known = programs.get(name);
        if (known == null) {
            flush();
            long start = System.nanoTime();
            Source source = artifacts.source(request, workspace.caller());
            Suspect suspect = Suspect.ofRun(source, request.getEntry(), device.getChip(), watching, null);
            crashes.check(suspect);
            Artifacts.Linked linked = workspace.await(
                    visit -> artifacts.link(source, request.getEntry(), device.getChip(), watching, visit));
            int number = programs.size() < MAX_PROGRAMS
                    ? programs.size()
                    : programs.pollFirstEntry().getValue().number();
            known = new Known(number, new Workspace.Program(linked, suspect));
            programs.put(name, known);
            call.setKey(linked.key()).setExecutable(linked.executable()).setCompileNanos(System.nanoTime() - start);
        }
        add(Step.newBuilder().setCall(call.setProgram(known.number)), new Workspace.Pending(known.program, false));
    }

    private static void checkDevice(String name, Device device) {
        boolean own = name.isEmpty()
                || name.equals(device.getName())
                || (name.equals("cuda") && !device.getChip().isEmpty());
        if (!own) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "run.device: the workspace is on '" + device.getName() + "', so it cannot run on '" + name + "'");
        }
    }
}
