package dev.kiln.app.service;

import com.google.protobuf.ByteString;
import dev.kiln.app.caller.Visit;
import dev.kiln.app.pool.Job;
import dev.kiln.app.pool.Pool;
import dev.kiln.app.pool.Pools;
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
import jakarta.inject.Singleton;
import java.util.concurrent.CompletableFuture;

/** The calls that read a program without compiling it. Their answers are not cached. */
@Singleton
public final class Programs {
    private final Pool compilers;

    Programs(Pools pools) {
        compilers = pools.compilers();
    }

    /** The Verify call. It does not wait for the compiler. */
    public CompletableFuture<VerifyResponse> verify(VerifyRequest request, Visit visit) {
        Verify.Builder verify = Verify.newBuilder().setProgram(Source.serialize(request.getProgram()));
        return compilers.submit(Job.of(Request.newBuilder().setVerify(verify).build(), Reply::getVerified), visit);
    }

    /** The Convert call. It blocks, so that a large answer is not parsed and written on the pool's thread. */
    public ConvertResponse convert(ConvertRequest request, Visit visit) {
        ProgramForm form = request.getForm();
        if (form == ProgramForm.PROGRAM_FORM_UNSPECIFIED || form == ProgramForm.UNRECOGNIZED) {
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "form: give PROGRAM_FORM_MODULE, PROGRAM_FORM_MLIR_TEXT or PROGRAM_FORM_MLIR_BYTECODE");
        }
        Convert.Builder convert = Convert.newBuilder()
                .setProgram(Source.serialize(request.getProgram()))
                .setForm(form);
        ByteString program = compilers
                .submit(Job.of(Request.newBuilder().setConvert(convert).build(), Reply::getConverted), visit)
                .join();
        return ConvertResponse.newBuilder()
                .setProgram(Nesting.parseAnswer(program))
                .build();
    }
}
