/** What the HTTP servers of this process have in common. May touch the JDK's server. */
@NullMarked
package batchfeed.web;

import org.jspecify.annotations.NullMarked;
