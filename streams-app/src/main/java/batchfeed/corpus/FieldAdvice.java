package batchfeed.corpus;

import batchfeed.error.Wording;
import batchfeed.record.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.Strings;

/** What to tell a user whose file has other names for the fields. */
final class FieldAdvice {
    private static final int NAMES_SHOWN = 12;

    private FieldAdvice() {}

    /** Names the {@code --field} options that would give the missing fields, guessing among the file's names. */
    static String on(List<String> missing, Collection<String> names, ReadSettings settings) {
        List<String> free = new ArrayList<>(names);
        free.removeIf(name -> name.isEmpty()
                || settings.names().stream()
                        .filter(field -> settings.minds(field)
                                || Field.named(field).orElseThrow().isAlwaysTaken())
                        .anyMatch(field -> !missing.contains(field) && name.equalsIgnoreCase(settings.nameOf(field))));
        StringJoiner options = new StringJoiner(" ");
        for (String field : missing) {
            Optional<String> guess = guess(field, settings.fields().getOrDefault(field, field), free)
                    .or(() -> free.size() == 1 && missing.size() == 1 ? Optional.of(free.get(0)) : Optional.empty())
                    .filter(name -> name.matches("[\\w.-]{1,40}"));
            guess.ifPresent(free::remove);
            options.add("--field " + field + "=" + guess.orElse("NAME"));
        }
        String shown = names.stream().limit(NAMES_SHOWN).map(Wording::quote).collect(Collectors.joining(", "));
        return "it has " + (names.isEmpty() ? "no fields" : shown) + (names.size() > NAMES_SHOWN ? " and more" : "")
                + ", so add " + options;
    }

    private static Optional<String> guess(String field, String typed, List<String> names) {
        return Stream.concat(
                        Stream.of(typed), Field.named(field).stream().flatMap(known -> known.usualNames().stream()))
                .flatMap(part -> names.stream().filter(name -> Strings.CI.contains(name, part)))
                .findFirst();
    }
}
