package batchfeed.post;

import batchfeed.protocol.Marker;

/**
 * Follows what a {@link Poster} sends, and gives the position that commits with it. The poster calls it under its lock,
 * so a position never falls between a record and its entry here.
 */
interface Journal {
    void sent(byte[] sentence);

    void sent(Marker marker);

    PostLog.Position position();
}
