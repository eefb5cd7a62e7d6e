package batchfeed.config;

import batchfeed.record.Field;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fields that a configured task reads, in their roles, and what it can do with its rows. Its task fills it in. */
public final class TaskRules {
    public enum Role {
        /** A sentence needs one of these. */
        INPUT,
        OPTIONAL_INPUT,
        /** Needed, except in mode inference. */
        TARGET,
        OPTIONAL_TARGET
    }

    private final Map<Field<?>, Role> roles = new LinkedHashMap<>();
    private final Map<String, String> variant = new LinkedHashMap<>();
    private final Map<Field<?>, List<Field<?>>> standIns = new LinkedHashMap<>();
    private final List<String> otherNames = new ArrayList<>();
    private final boolean withTargets;
    private FeedConfig.Overflow overflow;
    private @Nullable Field<?> labelField;
    private boolean labelsCanGrow;
    private boolean splits;
    private boolean packs;
    private boolean featured;
    private boolean sided;

    TaskRules(Field<?> input, FeedConfig.Mode mode, FeedConfig.Overflow overflow) {
        this.withTargets = mode != FeedConfig.Mode.INFERENCE;
        this.overflow = overflow;
        roles.put(input, Role.INPUT);
    }

    public TaskRules with(Role role, Field<?> field) {
        roles.put(field, role);
        return this;
    }

    /**
     * Needs a target whose names are looked up in the feed's labels.
     *
     * @param canGrow whether a label can be added without changing a tensor's shape
     */
    public TaskRules withLabels(Field<?> field, boolean canGrow) {
        labelField = field;
        labelsCanGrow = canGrow;
        return with(Role.TARGET, field);
    }

    /** Notes a key of the task's own whose value decides what kind of batch a sentence gives. */
    public TaskRules withVariant(String key, Enum<?> value) {
        variant.put(key, Settings.nameOf(value));
        return this;
    }

    /** Fields that a sentence may have in place of a needed one. */
    public TaskRules withStandIns(Field<?> needed, Field<?>... others) {
        standIns.put(needed, List.of(others));
        List.of(others).forEach(other -> roles.putIfAbsent(other, Role.OPTIONAL_TARGET));
        return this;
    }

    /** What its library's data sets call its fields, among the names that {@link batchfeed.record.SideJson} knows. */
    public TaskRules withOtherNames(String... names) {
        otherNames.addAll(List.of(names));
        return this;
    }

    /** A sentence gives two tensor rows or more. */
    public TaskRules withSides() {
        sided = true;
        return this;
    }

    /** In place of the config's. */
    public TaskRules withOverflow(FeedConfig.Overflow chosen) {
        overflow = chosen;
        return this;
    }

    public TaskRules splitting() {
        splits = true;
        return this;
    }

    public TaskRules packing() {
        packs = true;
        return this;
    }

    /** Its text is words between spaces, which may carry features and be linked to the target's. */
    public TaskRules withFeaturedText() {
        featured = true;
        return this;
    }

    /** The fields in these roles, in any mode. */
    public List<Field<?>> fields(Role... wanted) {
        return roles.keySet().stream()
                .filter(field -> List.of(wanted).contains(roles.get(field)))
                .toList();
    }

    /** Whether it reads the field in some mode. */
    public boolean knows(Field<?> field) {
        return roles.containsKey(field);
    }

    /** The fields that it reads in this mode. */
    public List<Field<?>> read() {
        return withTargets ? fields(Role.values()) : fields(Role.INPUT, Role.OPTIONAL_INPUT);
    }

    /** The names of these fields, then of their stand-ins. */
    List<String> choices(List<Field<?>> needed) {
        return Stream.concat(
                        needed.stream(),
                        needed.stream().flatMap(field -> standIns.getOrDefault(field, List.of()).stream()))
                .map(Field::name)
                .toList();
    }

    public List<String> otherNames() {
        return List.copyOf(otherNames);
    }

    public boolean hasSides() {
        return sided;
    }

    public Map<String, String> variant() {
        return Map.copyOf(variant);
    }

    public @Nullable Field<?> labelField() {
        return labelField;
    }

    public boolean labelsCanGrow() {
        return labelsCanGrow && withTargets;
    }

    public FeedConfig.Overflow overflow() {
        return overflow;
    }

    boolean splits() {
        return splits;
    }

    boolean packs() {
        return packs;
    }

    public boolean hasFeaturedText() {
        return featured;
    }
}
