package dev.kiln.engine.service;

import com.google.protobuf.ByteString;
import dev.kiln.engine.caller.Visit;
import dev.kiln.engine.pool.Job;
import dev.kiln.engine.pool.Pool;
import dev.kiln.engine.pool.Pools;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.v1.Convert;
import dev.kiln.protocol.v1.Reply;
import dev.kiln.protocol.v1.Request;
import dev.kiln.protocol.v1.Verify;
import dev.kiln.v1.ConvertRequest;
import dev.kiln.v1.ConvertResponse;
import dev.kiln.v1.ProgramForm;
import dev.kiln.v1.VerifyRequest;
import dev.kiln.v1.VerifyResponse;
import java.util.concurrent.CompletableFuture;

/** The calls that read a program without compiling it. Their answers are not cached. */
public final class Programs {
    private final Pool compilers;
    private final Crashes crashes;

    public Programs(Pools pools, Crashes crashes) {
        this.crashes = crashes;
        compilers = pools.compilers();
    }

    /** The Verify call. It does not wait for the compiler. */
    public CompletableFuture<VerifyResponse> verify(VerifyRequest request, Visit visit) {
        Source source = Source.of(visit.caller(), request.getProgram());
        Request work = Request.newBuilder()
                .setVerify(Verify.newBuilder().setProgram(source.bytes()))
                .build();
        Suspect suspect = Suspect.ofCompiler(source, "verify", "/v1/verify", _ -> request);
        return crashes.submit(compilers, Job.of(work, Reply::getVerified), suspect, visit);
    }

    /** The Convert call. It blocks, so that a large answer is not parsed and written on the pool's thread. */
    public ConvertResponse convert(ConvertRequest request, Visit visit) {
        ProgramForm form = request.getForm();
        if (form == ProgramForm.PROGRAM_FORM_UNSPECIFIED || form == ProgramForm.UNRECOGNIZED) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "form: give PROGRAM_FORM_MODULE, PROGRAM_FORM_MLIR_TEXT or PROGRAM_FORM_MLIR_BYTECODE");
        }
        Source source = Source.of(visit.caller(), request.getProgram());
        Request work = Request.newBuilder()
                .setConvert(Convert.newBuilder().setProgram(source.bytes()).setForm(form))
                .build();
        Suspect suspect = Suspect.ofCompiler(source, "convert " + form, "/v1/convert", _ -> request);
        ByteString program = crashes.submit(compilers, Job.of(work, Reply::getConverted), suspect, visit)
                .join();
        return ConvertResponse.newBuilder()
                .setProgram(Nesting.parseAnswer(program))
                .build();
    }
}
