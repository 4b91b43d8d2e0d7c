package dev.kiln.app.endpoint;

import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.rpc.ErrorInfo;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.protobuf.ProtoFileDescriptorSupplier;
import java.util.Objects;
import java.util.stream.Stream;

/** What reflection tells of the service: its file, made to import ErrorInfo's, so that grpcurl can print a reason. */
record Schema(FileDescriptor file) implements ProtoFileDescriptorSupplier {
    static Schema withErrors() {
        Object generated =
                Objects.requireNonNull(KilnServiceGrpc.getServiceDescriptor().getSchemaDescriptor());
        FileDescriptor service = ((ProtoFileDescriptorSupplier) generated).getFileDescriptor();
        FileDescriptor errors = ErrorInfo.getDescriptor().getFile();
        try {
            return new Schema(FileDescriptor.buildFrom(
                    service.toProto().toBuilder()
                            .addDependency(errors.getName())
                            .build(),
                    Stream.concat(service.getDependencies().stream(), Stream.of(errors))
                            .toArray(FileDescriptor[]::new)));
        } catch (DescriptorValidationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public FileDescriptor getFileDescriptor() {
        return file;
    }
}
