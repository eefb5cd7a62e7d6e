package batchfeed.jinja;

import static java.util.Objects.requireNonNull;

/** A template is malformed, has raised an error, is past a limit, or needs what this engine lacks. */
public final class TemplateError extends RuntimeException {
    TemplateError(String message) {
        super(message, null, false, false);
    }

    static TemplateError unsupported(String what) {
        return new TemplateError(what + " is not supported");
    }

    TemplateError at(int line) {
        return new TemplateError("line " + line + ": " + getMessage());
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
