package dev.kiln.app.endpoint;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.Message;
import dev.kiln.v1.CompileResponse;

/** Keeps the JSON of the compiles that the cache has lately answered, since printing it is most of such a call's work. */
final class PrintedHits {
    private static final long MAX_CHARACTERS = 4 << 20;

    /** Weak keys are compared by identity, and the cache gives out one instance for as long as it holds an artifact. */
    private final Cache<Message, String> printed = Caffeine.newBuilder()
            .weakKeys()
            .maximumWeight(MAX_CHARACTERS)
            .weigher((Message _, String json) -> json.length())
            .executor(Runnable::run)
            .build();

    String print(Message response) {
        return response instanceof CompileResponse compiled && compiled.getCacheHit()
                ? printed.get(response, Json::print)
                : Json.print(response);
    }
}
