package batchfeed.jinja;

/** Only {@link Scope#evaluate} may call it, since that counts the steps and the depth. */
interface Expression {
    Object in(Scope scope);
}
