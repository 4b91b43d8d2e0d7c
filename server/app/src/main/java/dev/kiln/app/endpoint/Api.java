package dev.kiln.app.endpoint;

import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;

import dev.kiln.app.auth.Right;
import dev.kiln.app.service.Artifacts;
import dev.kiln.app.service.Capabilities;
import dev.kiln.app.service.Ops;
import dev.kiln.app.service.Programs;
import dev.kiln.app.service.Runs;
import dev.kiln.v1.KilnServiceGrpc;
import jakarta.inject.Singleton;
import java.util.List;

/** Every method of the API, with its route and what it does. */
@Singleton
final class Api {
    private final List<Rpc<?, ?>> methods;

    Api(Artifacts artifacts, Runs runs, Programs programs, Capabilities capabilities) {
        methods = List.of(
                Rpc.async(KilnServiceGrpc.getCompileMethod(), POST, "/v1/compile", Right.COMPILE, artifacts::compile),
                Rpc.blocking(KilnServiceGrpc.getRunMethod(), POST, "/v1/run", Right.RUN, runs::run),
                Rpc.async(KilnServiceGrpc.getVerifyMethod(), POST, "/v1/verify", null, programs::verify),
                Rpc.blocking(KilnServiceGrpc.getConvertMethod(), POST, "/v1/convert", Right.COMPILE, programs::convert),
                Rpc.async(
                        KilnServiceGrpc.getGetCapabilitiesMethod(),
                        GET,
                        "/v1/capabilities",
                        null,
                        (_, _) -> capabilities.get()),
                Rpc.blocking(
                        KilnServiceGrpc.getListOpsMethod(), GET, "/v1/ops", null, (request, _) -> Ops.list(request)),
                Rpc.blocking(
                        KilnServiceGrpc.getGetOpMethod(),
                        GET,
                        "/v1/ops/:name",
                        null,
                        (request, _) -> Ops.get(request)));
    }

    List<Rpc<?, ?>> methods() {
        return methods;
    }
}
