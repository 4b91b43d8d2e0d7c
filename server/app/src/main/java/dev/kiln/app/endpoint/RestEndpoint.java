package dev.kiln.app.endpoint;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.rpc.Code;
import dev.kiln.app.auth.Authenticator;
import dev.kiln.app.config.ServerSettings;
import dev.kiln.app.telemetry.CallTrace;
import dev.kiln.app.telemetry.Telemetry;
import dev.kiln.engine.Engine;
import dev.kiln.engine.rpc.Api;
import dev.kiln.engine.rpc.Call;
import dev.kiln.engine.rpc.Footprint;
import dev.kiln.engine.rpc.Gate;
import dev.kiln.engine.rpc.Rpc;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import io.vertx.core.Context;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The API over HTTP, with the same messages as JSON. */
@Singleton
final class RestEndpoint {
    private static final String JSON = "application/json";
    private static final Pattern JSON_TYPE = Pattern.compile("(?i)application/json\\s*(;.*)?");
    private static final String CALLER = "kiln.caller";

    /** The tensor, its text as that grows, that text unescaped, and its bytes. */
    private static final int ANSWER_COPIES = 8;

    private final PrintedHits hits = new PrintedHits();
    private final ServerSettings settings;
    private final Api api;
    private final Gate gate;
    private final Telemetry telemetry;
    private final Authenticator authenticator;

    RestEndpoint(ServerSettings settings, Engine engine, Telemetry telemetry, Authenticator authenticator) {
        gate = engine.gate();
        this.telemetry = telemetry;
        this.authenticator = authenticator;
        this.settings = settings;
        api = engine.api();
    }

    void addRoutes(@Observes Router router) {
        router.route("/v1/*").failureHandler(context -> refuse(context, failure(context)));
        Origins origins = new Origins(settings.host, authenticator.isOnLoopback(), authenticator.isOn());
        router.route("/v1/*")
                .handler(context -> origins.refusal(context.request())
                        .ifPresentOrElse(refusal -> refuse(context, refusal), context::next));
        for (Rpc<?, ?> rpc : api.methods()) {
            HttpMethod verb = HttpMethod.valueOf(rpc.verb());
            String method = Objects.requireNonNull(rpc.method().getBareMethodName());
            router.route(verb, rpc.path()).handler(context -> telemetry.watch(method, context));
            router.route(verb, rpc.path()).handler(context -> enter(rpc, context));
            if (rpc.hasBody()) {
                router.route(verb, rpc.path()).handler(RestEndpoint::requireJson);
            }
            router.route(verb, rpc.path()).handler(context -> serve(rpc, context));
        }
        router.route().last().handler(this::refuseRoute);
    }

    /** The body waits in the socket until the caller is known. */
    private void enter(Rpc<?, ?> rpc, RoutingContext context) {
        HttpServerRequest request = context.request();
        Context loop = context.vertx().getOrCreateContext();
        Thread own = Thread.currentThread();
        request.pause();
        context.addEndHandler(_ -> gate.leave());
        gate.enter(
                rpc.right(),
                request.getHeader(HttpHeaders.AUTHORIZATION),
                request.sslSession(),
                caller -> {
                    Runnable proceed = () -> {
                        context.put(CALLER, caller).next();
                        request.resume();
                    };
                    if (Thread.currentThread().equals(own)) {
                        proceed.run();
                    } else {
                        loop.runOnContext(_ -> proceed.run());
                    }
                },
                failure -> refuse(context, failure));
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

    private void refuseRoute(RoutingContext context) {
        String routes =
                api.methods().stream().map(rpc -> rpc.verb() + " " + rpc.path()).collect(Collectors.joining(", "));
        refuse(
                context,
                new Failure(
                        Reason.UNKNOWN_ROUTE,
                        "no route for " + context.request().method() + " "
                                + context.request().path()
                                + "; the routes are " + routes));
    }

    private static Failure failure(RoutingContext context) {
        return context.statusCode() < 500 || context.failure() == null
                ? new Failure(Reason.INVALID_REQUEST, "the HTTP request is malformed")
                : Call.asFailure(context.failure());
    }

    /** The requests of GET routes have only strings. */
    private static Message.Builder fromUrl(RoutingContext context, Message.Builder request) {
        context.request().params().forEach((name, value) -> {
            FieldDescriptor field = request.getDescriptorForType().findFieldByName(name);
            if (field == null || request.hasField(field)) {
                throw new Failure(
                        Reason.INVALID_REQUEST, "the URL's parameter '" + name + "' is unknown, or is given twice");
            }
            request.setField(field, value);
        });
        return request;
    }

    private <R extends Message> void serve(Rpc<?, R> rpc, RoutingContext context) {
        Call call = gate.newCall(context.get(CALLER), CallTrace.of(context));
        context.addEndHandler(end -> {
            if (end.failed()) {
                call.leave();
            }
            call.end();
        });
        if (rpc.hasBody()) {
            Body.read(
                    context.request(),
                    call,
                    settings.engine.maxRequestSize,
                    body -> answer(rpc, context, call, body),
                    failure -> refuse(context, failure));
        } else {
            answer(rpc, context, call, ByteBuffer.allocate(0));
        }
    }

    private <R extends Message> void answer(Rpc<?, R> rpc, RoutingContext context, Call call, ByteBuffer body) {
        call.run(
                rpc.threadFor(body.limit()),
                body.limit(),
                () -> Footprint.ofJson(body),
                ANSWER_COPIES,
                visit -> rpc.start(
                        rpc.hasBody() ? Json.parse(body, rpc.newRequest()) : fromUrl(context, rpc.newRequest()), visit),
                response -> send(context, 200, hits.print(response)),
                failure -> refuse(context, failure));
    }

    private static void refuse(RoutingContext context, Failure failure) {
        CallTrace.of(context).fail(failure);
        HttpServerRequest request = context.request();
        if (!request.isEnded()) {
            // The unread body would stall the connection's next request, and may or may not still be sent.
            if (request.version() != HttpVersion.HTTP_2 && !context.response().headWritten()) {
                context.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
            }
            request.resume();
        }
        if (failure.reason() == Reason.UNAUTHENTICATED && !context.response().headWritten()) {
            context.response().putHeader("WWW-Authenticate", "Bearer");
        }
        send(context, httpStatus(failure.reason().code()), Json.print(failure.toStatus()));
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
            case CANCELLED -> 499;
            case UNIMPLEMENTED -> 501;
            case UNAVAILABLE -> 503;
            case DEADLINE_EXCEEDED -> 504;
            default -> 500;
        };
    }
}
