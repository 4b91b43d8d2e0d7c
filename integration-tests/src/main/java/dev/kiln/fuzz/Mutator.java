package dev.kiln.fuzz;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.kiln.v1.Operation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Changes one field, anywhere in any message. New values come from the same field of a seed, or from the dice. */
final class Mutator {
    private static final FieldDescriptor OP_NAME = Operation.getDescriptor().findFieldByName("name");

    /** A message, and how to get the whole one with another in its place. */
    private record Place(Message part, UnaryOperator<Message> whole) {}

    private final Map<FieldDescriptor, List<Object>> seen = new HashMap<>();
    private final List<String> opNames;

    Mutator(Seeds seeds) {
        opNames = seeds.opNames();
        for (Seeds.Seed seed : seeds.all()) {
            for (Place place : places(seed.run(), whole -> whole)) {
                place.part
                        .getAllFields()
                        .keySet()
                        .forEach(field -> seen.computeIfAbsent(field, _ -> new ArrayList<>())
                                .addAll(values(place.part, field)));
            }
        }
    }

    @SuppressWarnings("unchecked") // A message's builder builds its own type.
    <M extends Message> M change(M message, Dice dice) {
        Place place = dice.of(places(message, whole -> whole));
        List<FieldDescriptor> present = List.copyOf(place.part.getAllFields().keySet());
        FieldDescriptor field = dice.of(
                present.isEmpty() || dice.oneIn(5)
                        ? place.part.getDescriptorForType().getFields()
                        : present);
        List<Object> values = values(place.part, field);
        int at = dice.below(Math.max(1, values.size()));
        if (values.isEmpty()) {
            values.add(another(field, blank(place.part, field), dice));
        } else {
            switch (dice.below(field.isRepeated() ? 7 : 4)) {
                case 0 -> values.remove(at);
                case 4 -> values.add(at, values.get(at));
                case 5 -> values.add(at, another(field, values.get(at), dice));
                case 6 -> Collections.swap(values, at, dice.below(values.size()));
                default -> values.set(at, another(field, values.get(at), dice));
            }
        }
        return (M) place.whole.apply(with(place.part, field, values));
    }

    private Object another(FieldDescriptor field, Object old, Dice dice) {
        if (field.equals(OP_NAME) && !dice.oneIn(4)) {
            String dialect = dice.oneIn(4) ? "" : ((String) old).replaceFirst("(?s)\\..*", ".");
            List<String> kin =
                    opNames.stream().filter(name -> name.startsWith(dialect)).toList();
            return dice.of(kin.isEmpty() ? opNames : kin);
        }
        List<Object> others = seen.getOrDefault(field, List.of());
        if (!others.isEmpty() && (old instanceof Message || dice.oneIn(2))) {
            return dice.of(others);
        }
        return switch (field.getJavaType()) {
            case INT -> (int) dice.number();
            case LONG -> dice.number();
            case FLOAT -> (float) dice.floating();
            case DOUBLE -> dice.floating();
            case BOOLEAN -> dice.oneIn(2);
            case STRING -> dice.change((String) old);
            case BYTE_STRING -> ByteString.copyFrom(dice.change(((ByteString) old).toByteArray()));
            case ENUM -> dice.of(field.getEnumType().getValues());
            case MESSAGE -> change((Message) old, dice);
        };
    }

    private static Object blank(Message message, FieldDescriptor field) {
        return switch (field.getJavaType()) {
            case MESSAGE ->
                message.newBuilderForType().newBuilderForField(field).build();
            case BYTE_STRING -> ByteString.EMPTY;
            default -> "";
        };
    }

    private static List<Place> places(Message message, UnaryOperator<Message> whole) {
        List<Place> places = new ArrayList<>(List.of(new Place(message, whole)));
        for (FieldDescriptor field : message.getAllFields().keySet()) {
            List<Object> values = values(message, field);
            for (int i = 0; i < values.size(); i++) {
                int position = i;
                if (values.get(i) instanceof Message part) {
                    places.addAll(places(part, changed -> {
                        values.set(position, changed);
                        return whole.apply(with(message, field, values));
                    }));
                }
            }
        }
        return places;
    }

    /** A field as a list that may be changed. */
    private static List<Object> values(Message message, FieldDescriptor field) {
        if (field.isRepeated()) {
            return new ArrayList<>((List<?>) message.getField(field));
        }
        return new ArrayList<>(message.hasField(field) ? List.of(message.getField(field)) : List.of());
    }

    private static Message with(Message message, FieldDescriptor field, List<Object> values) {
        Message.Builder builder = message.toBuilder().clearField(field);
        if (!values.isEmpty()) {
            builder.setField(field, field.isRepeated() ? values : values.getFirst());
        }
        return builder.build();
    }
}
