package dev.kiln.worker;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.kiln.protocol.Connection;
import dev.kiln.protocol.v1.Grant;
import dev.kiln.protocol.v1.Hold;
import dev.kiln.protocol.v1.Remember;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.runtime.Tunings;
import dev.kiln.runtime.device.Budget;
import dev.kiln.v1.Tuning;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * A child's view of the front. Requests and replies use the socket. Grants come on standard input, since on the socket
 * one would wait behind a workspace's later requests.
 */
final class Front implements Budget.Lender, Tunings {
    private final Connection connection;
    private final BlockingQueue<Grant> grants = new LinkedBlockingQueue<>();

    Front(Connection connection) {
        this.connection = connection;
    }

    <T> T receive(Parser<T> parser) throws IOException {
        return connection.receive(parser);
    }

    boolean awaitRequest(Duration patience) throws IOException {
        return connection.awaitInput(patience);
    }

    void send(MessageLite message) throws IOException {
        connection.send(message);
    }

    /**
     * Returns when the front has ended. Only the front holds the pipe's other end, so it closes however the front ends,
     * and is noticed even while the worker thread is stuck in native code.
     */
    void listen() throws IOException {
        for (Grant grant = Grant.parseDelimitedFrom(System.in);
                grant != null;
                grant = Grant.parseDelimitedFrom(System.in)) {
            grants.add(grant);
        }
    }

    @Override
    public Optional<String> hold(long hostBytes, long deviceBytes) {
        Grant grant = ask(Reply.newBuilder()
                .setHold(Hold.newBuilder().setHostBytes(hostBytes).setDeviceBytes(deviceBytes)));
        return Optional.of(grant.getRefusal()).filter(refusal -> !refusal.isEmpty());
    }

    @Override
    public Optional<Tuning> recall(String key) {
        return Optional.of(ask(Reply.newBuilder().setRecall(key)))
                .filter(Grant::hasTuning)
                .map(Grant::getTuning);
    }

    @Override
    public void remember(String key, Tuning tuning) {
        ask(Reply.newBuilder().setRemember(Remember.newBuilder().setKey(key).setTuning(tuning)));
    }

    private Grant ask(Reply.Builder question) {
        try {
            send(question.build());
            return grants.take();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException("cannot reach the front", e);
        }
    }
}
