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
    private static final String PLAIN_NAME = "[\\w.-]{1,40}";

    private FieldAdvice() {}

    /** Names the {@code --field} options that would give the missing fields and any optional texts, guessing among the file's names. */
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
                    .filter(name -> name.matches(PLAIN_NAME));
            guess.ifPresent(free::remove);
            String name = guess.orElse("NAME");
            Optional<String> input = free.stream()
                    .filter(other ->
                            name.equalsIgnoreCase("instruction") && Strings.CI.equalsAny(other, "input", "context"))
                    .findFirst();
            input.ifPresent(free::remove);
            options.add("--field "
                    + input.map(other -> "'" + field + "={" + name + "}\\n\\n{" + other + "}'")
                            .orElse(field + "=" + name));
        }
        for (Field<?> field : Field.ALL) {
            if (field.type() == Field.Type.TEXT && isOpen(field.name(), missing, names, settings)) {
                guess(field.name(), field.name(), free)
                        .filter(name -> name.matches(PLAIN_NAME) && free.remove(name))
                        .ifPresent(name -> options.add("--field " + field + "=" + name));
            }
        }
        return "it has " + (names.isEmpty() ? "no fields" : some(names)) + ", so add " + options;
    }

    /** The first few of a file's names, for a message. */
    static String some(Collection<String> names) {
        return names.stream().limit(NAMES_SHOWN).map(Wording::quote).collect(Collectors.joining(", "))
                + (names.size() > NAMES_SHOWN ? " and " + Wording.number(names.size() - NAMES_SHOWN) + " more" : "");
    }

    static boolean isText(String value) {
        return value.codePoints().anyMatch(Character::isLetter);
    }

    /** Whether the feed would read this field beside the missing text, and nothing gives it yet. */
    private static boolean isOpen(String field, List<String> missing, Collection<String> names, ReadSettings settings) {
        return settings.minds(field)
                && missing.contains(Field.TEXT.name())
                && !missing.contains(field)
                && !settings.fields().containsKey(field)
                && names.stream().noneMatch(field::equalsIgnoreCase);
    }

    private static Optional<String> guess(String field, String typed, List<String> names) {
        return Stream.concat(
                        Stream.of(typed), Field.named(field).stream().flatMap(known -> known.usualNames().stream()))
                .flatMap(part -> names.stream().filter(name -> Strings.CI.contains(name, part)))
                .findFirst();
    }
}
