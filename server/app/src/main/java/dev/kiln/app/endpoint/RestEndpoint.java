package dev.kiln.app.endpoint;

import com.google.common.net.InetAddresses;
import com.google.protobuf.Message;
import com.google.rpc.Code;
import dev.kiln.app.config.Settings;
import dev.kiln.app.service.Artifacts;
import dev.kiln.app.service.Capabilities;
import dev.kiln.app.service.Runs;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.RunRequest;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The API over HTTP, with the same messages as JSON. */
@Singleton
final class RestEndpoint {
    private static final String JSON = "application/json";
    private static final Pattern JSON_TYPE = Pattern.compile("(?i)application/json\\s*(;.*)?");
    private static final int CONTENT_TOO_LARGE = 413;

    private final Settings settings;
    private final Artifacts artifacts;
    private final Runs runs;
    private final Capabilities capabilities;

    RestEndpoint(Settings settings, Artifacts artifacts, Runs runs, Capabilities capabilities) {
        this.settings = settings;
        this.artifacts = artifacts;
        this.runs = runs;
        this.capabilities = capabilities;
    }

    void addRoutes(@Observes Router router) throws UnknownHostException {
        router.route("/v1/*").failureHandler(context -> refuse(context, failure(context)));
        if (InetAddress.getByName(settings.host()).isLoopbackAddress()) {
            router.route("/v1/*").handler(this::requireOwnHost);
        }
        for (String path : new String[] {"/v1/compile", "/v1/run"}) {
            router.post(path).handler(RestEndpoint::requireJson);
            router.post(path)
                    .handler(BodyHandler.create(false)
                            .setBodyLimit(settings.maxRequestSize().asLongValue()));
        }
        router.post("/v1/compile")
                .handler(context -> serve(
                        context,
                        Call.threadFor(context.body().length()),
                        left -> artifacts.compile(
                                parse(context, CompileRequest.newBuilder()).build(), left)));
        router.post("/v1/run")
                .handler(context -> serve(
                        context,
                        Call.OWN_THREAD,
                        left -> CompletableFuture.completedFuture(
                                runs.run(parse(context, RunRequest.newBuilder()).build(), left))));
        router.get("/v1/capabilities").handler(context -> serve(context, Call.EVENT_LOOP, _ -> capabilities.get()));
        router.route().last().handler(RestEndpoint::refuseRoute);
    }

    /** A web page can point its own DNS name at loopback, and is then no longer another origin. */
    private void requireOwnHost(RoutingContext context) {
        HostAndPort authority = context.request().authority();
        String host = authority == null ? settings.host() : authority.host();
        if (host.equalsIgnoreCase("localhost")
                || host.equalsIgnoreCase(settings.host())
                || InetAddresses.isUriInetAddress(host)) {
            context.next();
        } else {
            refuse(
                    context,
                    new Failure(
                            Reason.FOREIGN_HOST,
                            "Host: this server answers to localhost and to IP addresses, not to '" + host + "'"));
        }
    }

    /** A browser sends this type to another origin only with that origin's leave, which Kiln never gives. */
    private static void requireJson(RoutingContext context) {
        String type = context.request().getHeader(HttpHeaders.CONTENT_TYPE);
        if (type != null && JSON_TYPE.matcher(type).matches()) {
            context.next();
        } else {
            refuse(context, new Failure(Reason.INVALID_REQUEST, "send the header 'Content-Type: " + JSON + "'"));
        }
    }

    private static void refuseRoute(RoutingContext context) {
        refuse(
                context,
                new Failure(
                        Reason.UNKNOWN_ROUTE,
                        "no route for " + context.request().method() + " "
                                + context.request().path()
                                + "; the routes are POST /v1/compile, POST /v1/run and GET /v1/capabilities"));
    }

    private Failure failure(RoutingContext context) {
        if (context.statusCode() == CONTENT_TOO_LARGE) {
            return new Failure(
                    Reason.REQUEST_TOO_LARGE,
                    "the body is larger than kiln.max-request-size, "
                            + settings.maxRequestSize().asLongValue() + " bytes");
        }
        return context.statusCode() < 500 || context.failure() == null
                ? new Failure(Reason.INVALID_REQUEST, "the HTTP request is malformed")
                : Call.asFailure(context.failure());
    }

    private static <B extends Message.Builder> B parse(RoutingContext context, B builder) {
        Buffer body = context.body().buffer();
        return Json.parse(ByteBuffer.wrap(body == null ? new byte[0] : body.getBytes()), builder);
    }

    private static <T extends Message> void serve(
            RoutingContext context, Executor thread, Function<CompletionStage<?>, CompletionStage<T>> work) {
        Call call = new Call();
        context.addEndHandler(end -> {
            if (end.failed()) {
                call.leave();
            }
        });
        call.run(
                thread,
                work,
                response -> send(context, 200, Json.print(response)),
                failure -> refuse(context, failure));
    }

    private static void refuse(RoutingContext context, Failure failure) {
        HttpServerRequest request = context.request();
        if (!request.isEnded()) {
            // The unread body would stall the connection's next request, and may or may not still be sent.
            if (request.version() != HttpVersion.HTTP_2 && !context.response().headWritten()) {
                context.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
            }
            request.resume();
        }
        send(context, httpStatus(failure.reason().code()), Json.print(failure));
    }

    private static void send(RoutingContext context, int status, String json) {
        if (!context.response().ended() && !context.response().closed()) {
            context.response()
                    .setStatusCode(status)
                    .putHeader(HttpHeaders.CONTENT_TYPE, JSON)
                    .end(json + "\n");
        }
    }

    /** As google/rpc/code.proto has them. */
    private static int httpStatus(Code code) {
        return switch (code) {
            case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE -> 400;
            case UNAUTHENTICATED -> 401;
            case PERMISSION_DENIED -> 403;
            case NOT_FOUND -> 404;
            case ALREADY_EXISTS, ABORTED -> 409;
            case RESOURCE_EXHAUSTED -> 429;
            case UNIMPLEMENTED -> 501;
            case UNAVAILABLE -> 503;
            case DEADLINE_EXCEEDED -> 504;
            default -> 500;
        };
    }
}
