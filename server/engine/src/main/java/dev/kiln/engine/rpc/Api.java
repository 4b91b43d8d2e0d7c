package dev.kiln.engine.rpc;

import dev.kiln.engine.caller.Right;
import dev.kiln.engine.service.Artifacts;
import dev.kiln.engine.service.Capabilities;
import dev.kiln.engine.service.Ops;
import dev.kiln.engine.service.Programs;
import dev.kiln.engine.service.Runs;
import dev.kiln.v1.KilnServiceGrpc;
import java.util.List;

/** Every method of the API, with its route and what it does. */
public final class Api {
    private static final String GET = "GET";
    private static final String POST = "POST";

    private final List<Rpc<?, ?>> methods;

    public Api(Artifacts artifacts, Runs runs, Programs programs, Capabilities capabilities) {
        methods = List.of(
                Rpc.async(KilnServiceGrpc.getCompileMethod(), POST, "/v1/compile", Right.COMPILE, artifacts::compile),
                Rpc.blocking(KilnServiceGrpc.getRunMethod(), POST, "/v1/run", Right.RUN, runs::run),
                Rpc.blocking(KilnServiceGrpc.getStopMethod(), POST, "/v1/stop", Right.RUN, runs::stop),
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

    public List<Rpc<?, ?>> methods() {
        return methods;
    }
}
