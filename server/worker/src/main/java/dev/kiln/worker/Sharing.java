package dev.kiln.worker;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.RunError;
import dev.kiln.protocol.v1.Loan;
import dev.kiln.protocol.v1.StepAnswers;
import dev.kiln.runtime.Executor;
import dev.kiln.runtime.Resident;
import dev.kiln.runtime.Storage;
import dev.kiln.v1.AllocateCommand;
import dev.kiln.v1.ExportCommand;
import dev.kiln.v1.ImportCommand;
import dev.kiln.v1.IpcMemory;
import dev.kiln.v1.LendCommand;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** The commands by which a workspace shares memory: with its client, and with its caller's other workspaces. */
final class Sharing implements AutoCloseable {
    private static final int PROOF_BYTES = 16;

    private final Executor executor;
    private final String device;
    private final Buffers buffers;

    /** The name of each storage's file, if it has one. */
    private final Map<Storage, String> files = new WeakHashMap<>();

    /** What borrowers may still be reading, by loan. */
    private final Map<String, Storage> lent = new HashMap<>();

    private StepAnswers.Builder news = StepAnswers.newBuilder();

    Sharing(Executor executor, String device, Buffers buffers) {
        this.executor = executor;
        this.device = device;
        this.buffers = buffers;
    }

    /** What has happened to loans since the last call. */
    StepAnswers.Builder takeNews() {
        StepAnswers.Builder taken = news;
        news = StepAnswers.newBuilder();
        return taken;
    }

    /** Gives the path for the client. */
    String allocate(AllocateCommand command, String file) {
        try {
            Buffers.Wanted wanted = buffers.check(command, "allocate_shared");
            SharedFiles.Mapping mapping = SharedFiles.fill(file, wanted.bytes());
            Storage storage = executor.map(device, mapping.pages(), mapping.unmap());
            buffers.add(wanted, storage, 0);
            files.put(storage, file);
            return SharedFiles.path(file).toString();
        } catch (Failure | RunError e) {
            SharedFiles.remove(file);
            throw e;
        }
    }

    /** Gives the loan's name, which is the file's. */
    String lend(LendCommand command, String file) {
        boolean moved = false;
        try {
            Resident buffer = buffers.get(command.getBuffer(), "lend.buffer");
            Storage storage = buffer.storage();
            Loan.Builder loan = Loan.newBuilder()
                    .setName(file)
                    .setDevice(device)
                    .setOffset(buffer.offset())
                    .setBuffer(AllocateCommand.newBuilder()
                            .setElementType(buffer.type().mlirName())
                            .addAllShape(buffer.shape()));
            if (storage.canExport()) {
                loan.setIpcHandle(storage.export());
            } else if (storage.isPrivate()) {
                SharedFiles.Mapping mapping = SharedFiles.fill(file, storage.bytes());
                storage.moveTo(mapping.pages(), mapping.unmap());
                files.put(storage, file);
                moved = true;
                loan.setFile(file);
            } else if (files.containsKey(storage)) {
                loan.setFile(files.get(storage));
            } else {
                throw new Failure(
                        Reason.INVALID_REQUEST,
                        "lend.buffer: it is borrowed or imported, and only its owner can share it");
            }
            storage.hold();
            lent.put(file, storage);
            news.addOffered(loan);
            buffers.afterFree(command.getBuffer(), () -> news.addWithdrawn(file));
            return file;
        } finally {
            if (!moved) {
                SharedFiles.remove(file);
            }
        }
    }

    void endLoans(List<String> names) {
        names.forEach(name -> requireNonNull(lent.remove(name)).letGo());
    }

    AllocateCommand borrow(Loan loan, String file) throws IOException {
        try {
            Buffers.Wanted wanted = buffers.check(loan.getBuffer(), "borrow");
            buffers.add(wanted, loan.hasFile() ? readFile(file) : openLoan(loan), loan.getOffset());
            buffers.afterFree(wanted.name(), () -> news.addReturned(loan.getName()));
            return loan.getBuffer();
        } catch (Failure | RunError e) {
            news.addReturned(loan.getName());
            if (loan.hasFile()) {
                SharedFiles.remove(file);
            }
            throw e;
        }
    }

    private Storage readFile(String file) throws IOException {
        SharedFiles.Mapping mapping = SharedFiles.read(file);
        return executor.map(device, mapping.pages(), mapping.unmap());
    }

    private Storage openLoan(Loan loan) {
        if (!loan.getDevice().equals(device)) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "borrow.loan: the buffer is on '" + loan.getDevice() + "', and this workspace on '" + device + "'");
        }
        return executor.open(device, loan.getIpcHandle(), true)
                .orElseThrow(() -> new Failure(
                        Reason.SHARING_NOT_AVAILABLE, "borrow.loan: the driver does not open the lender's memory"));
    }

    IpcMemory export(ExportCommand command) {
        Resident buffer = buffers.get(command.getBuffer(), "export_ipc.buffer");
        return IpcMemory.newBuilder()
                .setHandle(buffer.storage().export())
                .setOffset(buffer.offset())
                .build();
    }

    /** Every refusal is the same, so that a guessed handle tells nothing of whose memory it is. */
    void importIpc(ImportCommand command) {
        Buffers.Wanted wanted = buffers.check(command.getBuffer(), "import_ipc.buffer");
        long offset = command.getMemory().getOffset();
        var refusal = new Failure(
                Reason.INVALID_REQUEST,
                "import_ipc: the handle does not open on this GPU, or the buffer does not lie within it at a multiple of its element's size,"
                        + " or does not start with the digest of a secret of 16 bytes or more");
        Storage storage =
                executor.open(device, command.getMemory().getHandle(), false).orElseThrow(() -> refusal);
        storage.hold();
        try {
            if (offset < 0
                    || offset > storage.bytes() - Math.max(wanted.bytes(), PROOF_BYTES)
                    || offset % wanted.type().bytes() != 0
                    || !isProved(storage, offset, command.getSecret())) {
                throw refusal;
            }
            buffers.add(wanted, storage, offset);
        } finally {
            storage.letGo();
        }
    }

    private static boolean isProved(Storage storage, long offset, ByteString secret) {
        try (Arena arena = Arena.ofConfined();
                var start = new Resident(storage, offset, PROOF_BYTES, Scalar.I8, List.of())) {
            MemorySegment found = arena.allocate(PROOF_BYTES);
            start.read(0, found);
            byte[] digest = Arrays.copyOf(
                    Hashing.sha256().hashBytes(secret.toByteArray()).asBytes(), PROOF_BYTES);
            return secret.size() >= PROOF_BYTES && MessageDigest.isEqual(digest, found.toArray(ValueLayout.JAVA_BYTE));
        }
    }

    @Override
    public void close() {
        lent.values().forEach(Storage::letGo);
    }
}
