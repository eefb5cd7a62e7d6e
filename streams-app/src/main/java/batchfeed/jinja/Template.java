package batchfeed.jinja;

import batchfeed.error.Wording;
import java.time.LocalDate;
import java.util.Map;

/** A parsed template. Safe on many threads. */
public final class Template {
    private static final int LONGEST_SOURCE = 1_000_000;

    /**
     * @param generated where each {@code generation} block starts and ends in the text
     * @param steps the work that it took
     */
    public record Rendering(String text, int[] generated, long steps) {}

    private final Block body;
    private final boolean marksGeneration;

    private Template(Parser parser) {
        body = parser.template();
        marksGeneration = parser.sawGeneration();
    }

    /** @throws TemplateError if it is malformed, or has a tag that is not supported */
    public static Template parse(String source) {
        if (source.length() > LONGEST_SOURCE) {
            throw new TemplateError("it is longer than " + Wording.count(LONGEST_SOURCE, "character"));
        }
        return new Template(new Parser(new Tokens(Lexer.tokens(source))));
    }

    public boolean marksGeneration() {
        return marksGeneration;
    }

    /**
     * @param arguments as {@link Values#of} gives them
     * @param today what {@code strftime_now} tells
     * @throws TemplateError unless the text is certain to be Jinja's
     */
    public Rendering render(Map<String, Object> arguments, LocalDate today) {
        Run run = new Run(arguments, today);
        try {
            body.run(new Scope(run, null, body));
        } catch (TemplateError e) {
            throw e.at(run.line);
        }
        return run.result();
    }
}
