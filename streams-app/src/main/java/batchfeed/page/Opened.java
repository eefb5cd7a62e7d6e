package batchfeed.page;

import batchfeed.error.Failure;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A reader that is opened at its first use, kept for the next, and used by one thread at a time. */
final class Opened<T> implements AutoCloseable {
    private final Supplier<T> open;
    private final Consumer<T> close;
    private final ReentrantLock lock = new ReentrantLock(true);
    private @Nullable T reader;
    private volatile boolean closed;

    Opened(Supplier<T> open, Consumer<T> close) {
        this.open = open;
        this.close = close;
    }

    <R> R use(Function<T, R> work) {
        lock.lock();
        try {
            if (closed) {
                throw new Failure("the feed is stopping");
            }
            if (reader == null) {
                reader = open.get();
            }
            return work.apply(reader);
        } finally {
            lock.unlock();
            if (closed) {
                close();
            }
        }
    }

    /** Waits for nobody: a reader that is in use is closed by its user. */
    @Override
    public void close() {
        closed = true;
        if (lock.tryLock()) {
            try {
                if (reader != null) {
                    close.accept(reader);
                    reader = null;
                }
            } finally {
                lock.unlock();
            }
        }
    }
}
