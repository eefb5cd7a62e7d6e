"""Where Kafka and the registry are, and clients for them."""

import concurrent.futures
import json
import logging
import os
import re
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from batchfeed._errors import Unreachable

BOOTSTRAP_VARIABLE = "BATCHFEED_BOOTSTRAP"
REGISTRY_VARIABLE = "BATCHFEED_REGISTRY"
CONNECT_SECONDS = 5.0
# Once the cluster has answered, a request outlasts a broker's restart or a change of leader.
PATIENCE_SECONDS = 60.0
_LONGEST_REQUEST_SECONDS = 3600.0  # librdkafka takes no more.

# Each StepLoop and Poster, with its bootstrap address, so that a local stack can close them before it stops.
CLIENTS: "weakref.WeakKeyDictionary[Any, str]" = weakref.WeakKeyDictionary()

_kafka_log = logging.getLogger("batchfeed.kafka")
_kafka_log.addHandler(logging.NullHandler())

# The guarantees rest on these, so the user's settings do not replace them.
_CONSUMER_GUARANTEES = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "auto.offset.reset": "error",
    "allow.auto.create.topics": False,
}
_PRODUCER_DEFAULTS = {
    "compression.type": "zstd",
    "linger.ms": 20,
    "queue.buffering.max.kbytes": 64 * 1024,
    "delivery.timeout.ms": 60_000,
}


@dataclass(frozen=True, repr=False)
class Cluster:
    """The settings may hold secrets, so they appear in no message."""

    bootstrap: str
    registry: str
    kafka_settings: Mapping[str, Any] = field(default_factory=dict)
    registry_settings: Mapping[str, Any] = field(default_factory=dict)

    @staticmethod
    def at(
        bootstrap: str | None,
        registry: str | None,
        kafka_settings: Mapping[str, Any] | None,
        registry_settings: Mapping[str, Any] | None,
    ) -> "Cluster":
        """An address that is not given is the environment's, or else where `batchfeed up` listens."""
        return Cluster(
            bootstrap or os.environ.get(BOOTSTRAP_VARIABLE) or "localhost:9092",
            registry or os.environ.get(REGISTRY_VARIABLE) or "http://localhost:8081",
            kafka_settings or {},
            registry_settings or {},
        )

    def consumer(self, group: str, defaults: Mapping[str, Any], required: Mapping[str, Any]) -> Consumer:
        """A consumer that is assigned its partitions and never joins `group`, so that nothing can evict it."""
        with _refused_settings():
            return Consumer({**self._settings(defaults), **_CONSUMER_GUARANTEES, "group.id": group, **required})

    def producer(self, required: Mapping[str, Any]) -> Producer:
        with _refused_settings():
            return Producer({**self._settings(_PRODUCER_DEFAULTS), "enable.idempotence": True, **required})

    def admin(self) -> AdminClient:
        with _refused_settings():
            return AdminClient(self._settings({}))

    def schema(self, schema_id: int) -> Any:
        with self.registry_client() as client:
            return json.loads(client.get_schema(schema_id).schema_str or "")

    def register(self, subject: str, schema: str) -> int:
        with self.registry_client() as client:
            return int(client.register_schema(subject, Schema(schema, "AVRO")))

    @contextmanager
    def requests(self, topic: str | None = None) -> Iterator[None]:
        """Turns Kafka's failures into ours."""
        try:
            yield
        except KafkaException as error:
            cause = self.explain(error.args[0], topic)
            raise Unreachable(f"Kafka at {self.bootstrap} failed a request: {cause}") from error

    def explain(self, error: KafkaError, name: str | None = None, operation: str = "Write") -> str:
        """What the user can do about an error, met while doing `operation` on the topic or group `name`."""
        user = self.kafka_settings.get("sasl.username")
        lacks = f"the user {user!r} lacks" if user else "this client lacks"
        match error.code():
            case KafkaError.TOPIC_AUTHORIZATION_FAILED:
                return (
                    f"{lacks} the {operation} permission on the topic {name}" if name else f"{lacks} a topic permission"
                )
            case KafkaError.GROUP_AUTHORIZATION_FAILED:
                return (
                    f"{lacks} the {operation} permission on the group {name}" if name else f"{lacks} a group permission"
                )
            case KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
                return f"{lacks} the Write permission on the transactional ids that start with FEED_NAME.post."
            case KafkaError.CLUSTER_AUTHORIZATION_FAILED:  # An idempotent producer's first request.
                return f"{lacks} the Write permission on {f'the topic {name}' if name else 'the topic'}"
            case KafkaError._AUTHENTICATION:
                return f"it refuses the login; check the sasl.* settings in kafka_settings= ({error.str()})"
            case KafkaError._SSL:
                return f"TLS failed; check security.protocol and ssl.ca.location in kafka_settings= ({error.str()})"
        return error.str()

    def _settings(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "bootstrap.servers": self.bootstrap,
            "client.id": "batchfeed-python",
            "enable.metrics.push": False,
            "logger": _kafka_log,
            **defaults,
            **self.kafka_settings,
        }

    @contextmanager
    def registry_client(self) -> Iterator[SchemaRegistryClient]:
        settings = {"url": self.registry, "timeout": CONNECT_SECONDS, "max.retries": 2, **self.registry_settings}
        with SchemaRegistryClient(settings) as client:
            try:
                yield client
            except Exception as error:  # Which HTTP library's errors these are depends on Confluent's release.
                url = re.sub(r"//[^/]*@", "//", self.registry)
                raise Unreachable(
                    f"the schema registry at {url} failed: {error}. Check registry= and registry_settings="
                ) from error


def ask_about_group(request: Callable[..., Mapping[str, Any]], group: Any, seconds: float) -> Any:
    """The answer to an admin client's request to a group's coordinator. After a timeout, use a new client.

    The timeout is kept here, not in librdkafka: if its own runs out while the coordinator is away, it frees the request
    twice when the coordinator returns, which aborts the process (librdkafka issue 4605).
    """
    (answer,) = request([group], request_timeout=_LONGEST_REQUEST_SECONDS).values()
    try:
        return answer.result(seconds)
    except concurrent.futures.TimeoutError:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT)) from None


def is_about_the_group(error: KafkaError) -> bool:
    """librdkafka looks up the coordinator of a group that it never joins. Reading goes on if that is denied."""
    return error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED


@contextmanager
def _refused_settings() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise ValueError(f"kafka_settings, which takes librdkafka's names: {error.args[0].str()}") from None
