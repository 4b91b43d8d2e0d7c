package dev.kiln.engine.pool;

import com.google.common.hash.Hashing;
import dev.kiln.engine.cache.Cache;
import dev.kiln.engine.cache.Kind;
import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Ledger;
import dev.kiln.protocol.v1.Grant;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.v1.Tuning;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Answers what an executor asks of the front in the middle of its work. */
record Errands(Cache cache) {
    private static final Kind<Tuning> TUNING =
            new Kind<>("tuning", Kind.Scope.BUILD, Tuning::getSerializedSize, Tuning::toByteString, Tuning::parseFrom);

    /** A real one has a few hundred. */
    private static final int MAX_TUNING_BYTES = 16 << 10;

    /** Empty if the reply is no such question. It may block. */
    Optional<Grant> answer(Reply reply, Caller caller, Ledger.@Nullable Account account) {
        Grant.Builder grant = Grant.newBuilder();
        switch (reply.getOutcomeCase()) {
            case HOLD ->
                Objects.requireNonNull(account)
                        .hold(reply.getHold().getHostBytes(), reply.getHold().getDeviceBytes())
                        .ifPresent(grant::setRefusal);
            case RECALL -> cache.find(TUNING, key(caller, reply.getRecall())).ifPresent(grant::setTuning);
            case REMEMBER ->
                Optional.of(reply.getRemember().getTuning())
                        .filter(tuning -> tuning.getSerializedSize() <= MAX_TUNING_BYTES)
                        .ifPresent(tuning -> cache.put(
                                TUNING, key(caller, reply.getRemember().getKey()), tuning));
            default -> {
                return Optional.empty();
            }
        }
        return Optional.of(grant.build());
    }

    /** An executor runs its caller's code, so it may reach that caller's tunings alone. */
    private static String key(Caller caller, String given) {
        return Hashing.sha256()
                .hashUnencodedChars(caller.name().length() + ":" + caller.name() + given)
                .toString();
    }
}
