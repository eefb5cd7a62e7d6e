/**
 * The part of Jinja that chat templates use, set up as transformers sets it up. A template gives Jinja's own text or is
 * refused. It comes with a downloaded model, so its work is bounded, and it reaches nothing but its arguments.
 */
@NullMarked
package batchfeed.jinja;

import org.jspecify.annotations.NullMarked;
