package batchfeed.jinja;

import java.util.List;
import java.util.Set;

/**
 * Statements in a row.
 *
 * @param ownNames those that it sets before it reads them, if it has a scope of its own
 */
record Block(List<Statement> statements, Set<String> ownNames) {
    enum Flow {
        NEXT,
        CONTINUE,
        BREAK
    }

    interface Statement {
        Flow run(Scope scope);
    }

    Flow run(Scope scope) {
        scope.run.enter();
        Flow flow = Flow.NEXT;
        for (int i = 0; i < statements.size() && flow == Flow.NEXT; i++) {
            scope.run.payForText(0);
            flow = statements.get(i).run(scope);
        }
        scope.run.leave();
        return flow;
    }
}
