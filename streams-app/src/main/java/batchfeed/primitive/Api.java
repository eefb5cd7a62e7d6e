package batchfeed.primitive;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Marks a type that users' transforms may use, and that later releases keep. Every other type is internal. */
@Documented
@Target(ElementType.TYPE)
public @interface Api {}
