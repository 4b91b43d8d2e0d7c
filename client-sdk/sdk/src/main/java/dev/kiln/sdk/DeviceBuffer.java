package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.TensorCodec;
import dev.kiln.v1.AllocateCommand;
import dev.kiln.v1.CopyCommand;
import dev.kiln.v1.DownloadCommand;
import dev.kiln.v1.ExportCommand;
import dev.kiln.v1.IpcMemory;
import dev.kiln.v1.LendCommand;
import dev.kiln.v1.SliceCommand;
import dev.kiln.v1.UploadCommand;
import dev.kiln.v1.WorkspaceAnswer;
import dev.kiln.v1.WorkspaceCommand;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A row-major array in a {@link Workspace}, to pass for a memref. Transfers go in chunks, so neither side holds a second
 * copy. Its bytes are little-endian. Once it is freed, and in any other workspace, a use of it is NOT_FOUND.
 */
public final class DeviceBuffer extends Argument implements AutoCloseable {
    private static final int CHUNK_BYTES = 1 << 20;
    private static final int CHUNKS_IN_FLIGHT = 8;
    private static final int SMALL_BYTES = 64 << 10;

    private interface Sender<E extends Exception> {
        WorkspaceCommand.Builder command(long offset, int bytes) throws E;
    }

    private interface Receiver<E extends Exception> {
        void accept(ByteString data) throws E;
    }

    private final Workspace workspace;
    private final String name;
    private final Scalar type;
    private final List<Long> shape;
    private final long byteSize;
    private final AtomicBoolean freed = new AtomicBoolean();
    private volatile @Nullable SharedFile shared;

    /** Whether its memory is a lender's or an exporter's, who may free it once this is closed. */
    private volatile boolean anothers;

    DeviceBuffer(Workspace workspace, String name, Type elementType, long[] shape) {
        this.workspace = workspace;
        this.name = name;
        this.type = Tensor.scalarOf(elementType);
        this.shape = Arrays.stream(shape).boxed().toList();
        try {
            byteSize = TensorCodec.byteSize(type, this.shape, "buffer");
        } catch (Failure e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    public Type elementType() {
        return Type.mlir(type.mlirName());
    }

    /** The size along each dimension. */
    public long[] shape() {
        return shape.stream().mapToLong(Long::longValue).toArray();
    }

    /** The bytes of all elements. */
    public long byteSize() {
        return byteSize;
    }

    /** Replaces the elements with those of a tensor of the same type and shape. */
    public void upload(Tensor tensor) {
        if (!requireNonNull(tensor, "tensor").elementType().equals(elementType())
                || !Arrays.equals(tensor.shape(), shape())) {
            throw new IllegalArgumentException("the tensor is " + tensor + ", but the buffer is " + this);
        }
        upload(0, tensor.bytes(), Progress.NONE);
    }

    /** Writes the bytes that remain in {@code from}, from a byte offset on. Its position does not move. */
    public void upload(long offset, ByteBuffer from, Progress progress) {
        ByteBuffer source = from.slice();
        Sender<RuntimeException> sender = (at, bytes) -> uploadCommand(at, source.slice((int) (at - offset), bytes));
        transfer(offset, source.limit(), progress, sender, data -> {});
    }

    /**
     * Fills the whole buffer from a channel, such as a file's, and reads no further.
     *
     * @throws EOFException if the channel has too few bytes
     */
    public void upload(ReadableByteChannel from, Progress progress) throws IOException {
        Sender<IOException> sender = (at, bytes) -> {
            ByteBuffer chunk = ByteBuffer.allocate(bytes);
            while (chunk.hasRemaining()) {
                if (from.read(chunk) < 0) {
                    throw new EOFException("the channel ended after " + (at + chunk.position()) + " of the " + byteSize
                            + " bytes of " + this);
                }
            }
            return uploadCommand(at, chunk.flip());
        };
        transfer(0, byteSize, progress, sender, data -> {});
    }

    /** All elements, of a buffer that holds less than 2 GiB. */
    public Tensor download() {
        if (byteSize > Integer.MAX_VALUE) {
            throw new IllegalStateException(
                    "a tensor holds less than 2 GiB; download " + this + " in parts, or to a channel");
        }
        byte[] data = new byte[(int) byteSize];
        download(0, ByteBuffer.wrap(data), Progress.NONE);
        return Tensor.forProto(
                TensorCodec.encode(new TensorCodec.Dense(type, shape, UnsafeByteOperations.unsafeWrap(data)), false));
    }

    /** Fills what remains of {@code to} with the bytes from a byte offset on. Its position does not move. */
    public void download(long offset, ByteBuffer to, Progress progress) {
        ByteBuffer target = to.slice();
        transfer(offset, target.limit(), progress, this::downloadCommand, data -> data.copyTo(target));
    }

    /**
     * Fills what remains of each target with the first bytes of its buffer. Small ones travel together, which is far quicker than
     * one after another. No position moves.
     */
    public static void download(Map<DeviceBuffer, ByteBuffer> targets) {
        List<Runnable> arrivals = new ArrayList<>();
        targets.forEach((buffer, to) -> {
            if (to.remaining() > SMALL_BYTES) {
                arrivals.add(() -> buffer.download(0, to, Progress.NONE));
                return;
            }
            CompletableFuture<WorkspaceAnswer> answer =
                    buffer.workspace.send(buffer.downloadCommand(0, to.remaining()));
            arrivals.add(() -> buffer.workspace.await(answer).getData().copyTo(to.slice()));
        });
        arrivals.forEach(Runnable::run);
    }

    /** Writes the whole buffer to a channel, such as a file's. */
    public void download(WritableByteChannel to, Progress progress) throws IOException {
        transfer(0, byteSize, progress, this::downloadCommand, data -> {
            ByteBuffer chunk = data.asReadOnlyByteBuffer();
            while (chunk.hasRemaining()) {
                to.write(chunk);
            }
        });
    }

    /**
     * A run of this buffer's elements as a buffer of its own, in the same memory. Freeing this one frees it too. A run refuses two that overlap, if it may write one.
     *
     * @param first elements from this buffer's first to the slice's
     */
    public DeviceBuffer slice(long first, long... shape) {
        DeviceBuffer slice = workspace.describe(elementType(), shape);
        workspace.await(workspace.send(WorkspaceCommand.newBuilder()
                .setSlice(SliceCommand.newBuilder()
                        .setBuffer(slice.name)
                        .setSource(name)
                        .setFirst(first)
                        .addAllShape(slice.shape))));
        SharedFile file = shared;
        return file == null ? slice : slice.in(file.from(first * type.bytes()));
    }

    /** Replaces the elements with those of another of the workspace's buffers, which has as many of the same type. No data crosses the wire. */
    public void copyFrom(DeviceBuffer source) {
        workspace.await(workspace.send(WorkspaceCommand.newBuilder()
                .setCopy(CopyCommand.newBuilder().setBuffer(name).setSource(requireNonNull(source, "source").name))));
    }

    /** All bytes of a buffer of less than 2 GiB, as {@link #memory(long, int)} gives them. */
    public ByteBuffer memory() {
        if (byteSize > Integer.MAX_VALUE) {
            throw new IllegalStateException("a ByteBuffer holds less than 2 GiB; map " + this + " in parts");
        }
        return memory(0, (int) byteSize);
    }

    /**
     * Maps some bytes of a buffer from {@link Workspace#allocateShared}. Keep the result, since each call maps them anew. Leave them alone while a call that uses
     * the buffer is under way. Their pages are given back once the buffer is freed and Java has collected the mapping.
     */
    public ByteBuffer memory(long offset, int length) {
        SharedFile file = shared;
        if (file == null) {
            throw new IllegalStateException(this + " is not shared; Workspace.allocateShared makes one that is");
        }
        Objects.checkFromIndexSize(offset, length, byteSize);
        return file.map(offset, length);
    }

    /** Lets this caller's other workspaces on the same server {@linkplain Workspace#borrow borrow} the buffer, until it is freed. Gives the loan's name. */
    public String lend() {
        return workspace
                .await(workspace.send(WorkspaceCommand.newBuilder()
                        .setLend(LendCommand.newBuilder().setBuffer(name))))
                .getLoan();
    }

    /** Lets a process on the server's machine open this buffer of a GPU's. That process must close it before the buffer is freed. */
    public IpcMemory exportIpc() {
        return workspace
                .await(workspace.send(WorkspaceCommand.newBuilder()
                        .setExportIpc(ExportCommand.newBuilder().setBuffer(name))))
                .getExported();
    }

    /** Frees the buffer after the work already asked for. It waits for that only if the buffer is borrowed or imported. Closing the workspace frees it too. */
    @Override
    public void close() {
        if (!freed.getAndSet(true)) {
            workspace.free(name, anothers);
        }
    }

    DeviceBuffer in(SharedFile file) {
        shared = file;
        return this;
    }

    DeviceBuffer ofAnothers() {
        anothers = true;
        return this;
    }

    private WorkspaceCommand.Builder downloadCommand(long offset, int bytes) {
        return WorkspaceCommand.newBuilder()
                .setDownload(DownloadCommand.newBuilder()
                        .setBuffer(name)
                        .setOffset(offset)
                        .setLength(bytes));
    }

    private WorkspaceCommand.Builder uploadCommand(long offset, ByteBuffer chunk) {
        return WorkspaceCommand.newBuilder()
                .setUpload(UploadCommand.newBuilder()
                        .setBuffer(name)
                        .setOffset(offset)
                        .setData(UnsafeByteOperations.unsafeWrap(chunk)));
    }

    /** Even a transfer of nothing is one chunk, so that a freed buffer is noticed. */
    private <E extends Exception> void transfer(
            long offset, long total, Progress progress, Sender<E> sender, Receiver<E> receiver) throws E {
        requireNonNull(progress, "progress");
        if (offset < 0 || offset > byteSize - total) {
            throw new IndexOutOfBoundsException(
                    total + " bytes from offset " + offset + " do not lie within the " + byteSize + " of " + this);
        }
        Queue<CompletableFuture<WorkspaceAnswer>> inFlight = new ArrayDeque<>();
        long sent = 0;
        long done = 0;
        do {
            while (inFlight.isEmpty() || (sent < total && inFlight.size() < CHUNKS_IN_FLIGHT)) {
                int bytes = (int) Math.min(CHUNK_BYTES, total - sent);
                inFlight.add(workspace.send(sender.command(offset + sent, bytes)));
                sent += bytes;
            }
            receiver.accept(workspace.await(inFlight.remove()).getData());
            done = Math.min(done + CHUNK_BYTES, total);
            progress.update(done, total);
        } while (done < total);
    }

    AllocateCommand.Builder allocation() {
        return AllocateCommand.newBuilder()
                .setBuffer(name)
                .setElementType(type.mlirName())
                .addAllShape(shape);
    }

    @Override
    dev.kiln.v1.Argument toArgument() {
        return dev.kiln.v1.Argument.newBuilder().setBuffer(name).build();
    }

    /** The name that errors use, the type and the shape: {@code b7: f32[2, 3]}. */
    @Override
    public String toString() {
        return name + ": " + type.mlirName() + shape;
    }
}
