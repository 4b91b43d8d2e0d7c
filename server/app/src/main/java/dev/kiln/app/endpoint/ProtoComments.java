package dev.kiln.app.endpoint;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.DescriptorProtos.ServiceDescriptorProto;
import com.google.protobuf.DescriptorProtos.SourceCodeInfo;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.GenericDescriptor;
import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.Descriptors.ServiceDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The comments in the API's proto files, which the build keeps since generated classes lack them. */
final class ProtoComments {
    private record Place(String file, List<Integer> path) {}

    private final Map<Place, String> comments = new HashMap<>();

    ProtoComments() {
        try (InputStream in = Objects.requireNonNull(ProtoComments.class.getResourceAsStream("comments.binpb"))) {
            for (FileDescriptorProto file : FileDescriptorSet.parseFrom(in).getFileList()) {
                for (SourceCodeInfo.Location each : file.getSourceCodeInfo().getLocationList()) {
                    comments.put(
                            new Place(file.getName(), each.getPathList()),
                            each.getLeadingComments().replace("\n ", "\n").strip());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Of a service, a method, a message or a field; empty for one that is not Kiln's. */
    String of(GenericDescriptor element) {
        return comments.getOrDefault(new Place(element.getFile().getName(), path(element)), "");
    }

    private static List<Integer> path(GenericDescriptor element) {
        return switch (element) {
            case ServiceDescriptor service -> List.of(FileDescriptorProto.SERVICE_FIELD_NUMBER, service.getIndex());
            case MethodDescriptor method ->
                within(method.getService(), ServiceDescriptorProto.METHOD_FIELD_NUMBER, method.getIndex());
            case Descriptor message
            when message.getContainingType() != null ->
                within(message.getContainingType(), DescriptorProto.NESTED_TYPE_FIELD_NUMBER, message.getIndex());
            case Descriptor message -> List.of(FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER, message.getIndex());
            case FieldDescriptor field ->
                within(field.getContainingType(), DescriptorProto.FIELD_FIELD_NUMBER, field.getIndex());
            default -> throw new IllegalArgumentException(element.getFullName());
        };
    }

    private static List<Integer> within(GenericDescriptor parent, int list, int index) {
        return Stream.concat(path(parent).stream(), Stream.of(list, index)).toList();
    }
}
