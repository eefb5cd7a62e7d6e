package batchfeed.jinja;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The variables of the template, of one turn of a loop, or of one call of a macro. */
final class Scope {
    final Run run;

    private final @Nullable Scope outer;
    private final Block block;
    private final Map<String, Object> variables = new HashMap<>();

    Scope(Run run, @Nullable Scope outer, Block block) {
        this.run = run;
        this.outer = outer;
        this.block = block;
    }

    Scope inner(Block inner) {
        run.payForItems(1);
        return new Scope(run, this, inner);
    }

    Object evaluate(Expression expression) {
        run.enter();
        Object value = expression.in(this);
        run.leave();
        return value;
    }

    void set(String name, Object value) {
        variables.put(name, value);
    }

    Object get(String name) {
        boolean isSetLater = false;
        for (Scope scope = this; scope != null; scope = scope.outer) {
            Object value = scope.variables.get(name);
            if (value != null) {
                return value;
            }
            isSetLater |= scope.block.ownNames().contains(name);
        }
        Object value = run.arguments.getOrDefault(name, Globals.named(name));
        if (value instanceof Values.Unknown unknown) {
            throw new TemplateError(unknown.why());
        }
        if (isSetLater && !(value instanceof Values.Undefined)) { // Jinja may or may not hide the argument.
            throw TemplateError.unsupported("reading " + name + " in a block before it is set outside");
        }
        return value;
    }
}
