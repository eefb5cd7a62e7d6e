package batchfeed.trace;

import batchfeed.meta.Withdrawal;
import batchfeed.record.Body;
import java.util.List;
import java.util.Set;

/** Which of the posted sentences a {@code forget} is about. */
public interface Selection {
    boolean matches(Body body);

    /** The records that withdraw them by name, up to these offsets; none if only their offsets can. */
    List<Withdrawal> byName(List<Withdrawal.FromLog> ends);

    record Ids(Set<String> ids) implements Selection {
        @Override
        public boolean matches(Body body) {
            String id = body.id();
            return id != null && ids.contains(id);
        }

        @Override
        public List<Withdrawal> byName(List<Withdrawal.FromLog> ends) {
            return Withdrawal.ofIds(ends, ids);
        }
    }

    record Source(String source) implements Selection {
        @Override
        public boolean matches(Body body) {
            return source.equals(body.source());
        }

        @Override
        public List<Withdrawal> byName(List<Withdrawal.FromLog> ends) {
            return List.of(Withdrawal.ofSource(ends, source));
        }
    }
}
