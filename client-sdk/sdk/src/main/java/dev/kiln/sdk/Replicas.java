package dev.kiln.sdk;

import io.grpc.Channel;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A client's channels, one for each address that it was given, which take calls in turn. gRPC itself spreads a channel's
 * calls over the hosts that its name stands for.
 */
final class Replicas {
    private final List<? extends Channel> channels;
    private final List<ManagedChannel> owned;
    private final Runnable afterClose;
    private final AtomicInteger turn = new AtomicInteger();
    private final AtomicReference<@Nullable SocketAddress> firstHost = new AtomicReference<>();
    private volatile boolean severalHosts;
    private volatile boolean closed;

    private Replicas(List<? extends Channel> channels, List<ManagedChannel> owned, Runnable afterClose) {
        this.afterClose = afterClose;
        this.channels = channels;
        this.owned = owned;
    }

    static Replicas owning(List<ManagedChannel> channels, Runnable afterClose) {
        return new Replicas(channels, channels, afterClose);
    }

    static Replicas borrowing(Channel channel) {
        return new Replicas(List.of(channel), List.of(), () -> {});
    }

    String authorities() {
        return channels.stream().map(Channel::authority).collect(Collectors.joining(","));
    }

    /** Notes which host took a call. */
    void reached(@Nullable SocketAddress host) {
        if (host != null && !firstHost.compareAndSet(null, host) && !host.equals(firstHost.get())) {
            severalHosts = true;
        }
    }

    boolean hasSeveralHosts() {
        return severalHosts || channels.size() > 1;
    }

    /** The next channel that is connected, or else that may yet connect; not the one that has just failed, if another will do. */
    Channel next(@Nullable Channel failed) {
        if (channels.size() == 1) {
            return channels.get(0);
        }
        List<ManagedChannel> others =
                owned.stream().filter(channel -> !channel.equals(failed)).toList();
        List<ManagedChannel> choice = others.stream()
                .filter(channel -> channel.getState(true) == ConnectivityState.READY)
                .toList();
        if (choice.isEmpty()) {
            choice = owned.stream()
                    .filter(channel -> !channel.equals(failed) || channel.getState(false) == ConnectivityState.READY)
                    .filter(channel -> channel.getState(false) != ConnectivityState.TRANSIENT_FAILURE)
                    .toList();
        }
        if (choice.isEmpty()) {
            choice = others;
        }
        return choice.get(Math.floorMod(turn.getAndIncrement(), choice.size()));
    }

    /** gRPC may wait two minutes before it tries a host again, though that may be back by now. */
    void reconnect() {
        owned.forEach(ManagedChannel::resetConnectBackoff);
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        closed = !owned.isEmpty();
        owned.forEach(ManagedChannel::shutdown);
        afterClose.run();
    }
}
