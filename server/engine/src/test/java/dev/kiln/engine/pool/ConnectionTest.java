package dev.kiln.engine.pool;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import dev.kiln.protocol.Connection;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionTest {
    /** Copying the rest of the message for each write made a large program's way to its compiler take quadratic time. */
    @Test
    void largeMessage_arrivesWholeWithNoNativeCopyOfIt(@TempDir Path directory) throws Exception {
        byte[] bytes = new byte[20_000_001];
        new Random(1).nextBytes(bytes);
        BytesValue message = BytesValue.of(ByteString.copyFrom(bytes));
        long before = nativeBytes();

        try (var port = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                        .bind(UnixDomainSocketAddress.of(directory.resolve("s")));
                var front = new Connection(SocketChannel.open(port.getLocalAddress()));
                var child = new Connection(port.accept());
                ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<BytesValue> received = thread.submit(() -> child.receive(BytesValue.parser()));
            front.send(message);

            assertThat(received.get().equals(message)).isTrue();
            assertThat(nativeBytes() - before).isLessThan(2 << 20);
        }
    }

    private static long nativeBytes() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
