package batchfeed.jinja;

import java.util.Map;

/**
 * @param defaults one for each parameter, in their order
 * @param home where it was defined, which is where its other names are looked up
 */
record Macro(String name, Map<String, Expression> defaults, Block body, Scope home) implements Values.Callable {
    @Override
    public Object call(Run run, Arguments arguments) {
        run.payForItems(defaults.size() * (1L + arguments.named().size()));
        Map<String, Object> given =
                arguments.naming(defaults.keySet().toArray(String[]::new)).named();
        Scope scope = home.inner(body);
        defaults.keySet().forEach(each -> scope.set(each, given.getOrDefault(each, new Values.Undefined(each))));
        defaults.forEach((each, fallback) -> {
            if (!given.containsKey(each)) {
                scope.set(each, scope.evaluate(fallback));
            }
        });
        return run.capture(() -> body.run(scope));
    }
}
