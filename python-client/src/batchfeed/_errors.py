"""What the client raises. Each takes only a message, so that one rank can pass it to the others."""


class FeedError(Exception):
    """The base of this package's exceptions."""


class Unreachable(FeedError, ConnectionError):
    """Kafka or the schema registry did not answer, or refused us."""


class Forbidden(Unreachable):
    """Kafka refused the login, or the user lacks a permission."""


class UnknownFeed(FeedError, LookupError):
    """The cluster has no feed of that name."""


class StateMismatch(FeedError, ValueError):
    """The state is another feed's, or no feed's, or the ranks hold different ones."""


class PositionLost(FeedError):
    """Batches that were still to be trained are gone: trim or retention deleted them, or the topic is new."""


class FingerprintChanged(FeedError):
    """The tokenizer, a vocabulary or the labels changed, so an id may no longer mean what it did."""


class IdleTimeout(FeedError, TimeoutError):
    """No step came within `idle_timeout`. Nothing is lost: iterating again keeps waiting."""


class BadSentence(FeedError, ValueError):
    """`post` met a sentence that cannot be written. Those before it are posted, and no marker is."""
