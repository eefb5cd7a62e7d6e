"""A stock Kafka broker with SASL_SSL and an authorizer."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)
from local_stack import BATCHFEED

_JAR = BATCHFEED.parents[1] / "streams-app/target/lib/batchfeed.jar"
_JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-cp", _JAR]
_LOGIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="admin" password="admin-Secret"'
_STORE_PASSWORD = "store-Secret"


@dataclass(frozen=True)
class SecureBroker:
    folder: Path
    bootstrap: str

    def login(self, user):
        """For librdkafka."""
        return {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(self.folder / "broker.pem"),
            "sasl.mechanism": "PLAIN",
            "sasl.username": user,
            "sasl.password": f"{user}-Secret",
        }

    def java_admin_login(self):
        return {
            "security.protocol": "SASL_SSL",
            "ssl.truststore.location": str(self.folder / "broker.p12"),
            "ssl.truststore.password": _STORE_PASSWORD,
            "sasl.mechanism": "PLAIN",
            "sasl.jaas.config": f"{_LOGIN};",
        }

    def allow(self, rights):
        """Each user's rights are written as "READ TOPIC name", with a * after a prefix."""
        bindings = []
        for user, lines in rights.items():
            for operation, kind, name in map(str.split, lines):
                pattern = ResourcePatternType.PREFIXED if name.endswith("*") else ResourcePatternType.LITERAL
                resource = ResourceType[kind], name.removesuffix("*"), pattern
                bindings.append(
                    AclBinding(*resource, f"User:{user}", "*", AclOperation[operation], AclPermissionType.ALLOW)
                )
        admin = AdminClient({"bootstrap.servers": self.bootstrap, "enable.metrics.push": False, **self.login("admin")})
        for created in admin.create_acls(bindings).values():
            created.result()
        every = AclBindingFilter(
            ResourceType.ANY, None, ResourcePatternType.ANY, None, None, AclOperation.ANY, AclPermissionType.ANY
        )
        while len(admin.describe_acls(every).result()) < len(bindings):
            time.sleep(0.1)


@contextmanager
def secure_broker(folder, users):
    store = ["-keystore", folder / "broker.p12", "-storepass", _STORE_PASSWORD]
    names = ["-dname", "CN=localhost", "-ext", "san=ip:127.0.0.1"]
    for arguments in (
        ["-genkeypair", "-keyalg", "EC", *names],
        ["-exportcert", "-rfc", "-file", folder / "broker.pem"],
    ):
        subprocess.run(["keytool", "-J-XX:TieredStopAtLevel=1", *arguments, *store], check=True)
    with ExitStack() as sockets:
        port, controller = (
            sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in "12"
        )
    passwords = " ".join(f'user_{user}="{user}-Secret"' for user in ("admin", *users))
    settings = folder / "broker.properties"
    settings.write_text(f"""
        process.roles=broker,controller
        node.id=0
        log.dirs={folder / "data"}
        controller.quorum.voters=0@127.0.0.1:{controller}
        controller.listener.names=CONTROLLER
        inter.broker.listener.name=CLIENTS
        listeners=CLIENTS://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
        listener.security.protocol.map=CLIENTS:SASL_SSL,CONTROLLER:PLAINTEXT
        sasl.enabled.mechanisms=PLAIN
        sasl.mechanism.inter.broker.protocol=PLAIN
        listener.name.clients.plain.sasl.jaas.config={_LOGIN} {passwords};
        ssl.keystore.location={folder / "broker.p12"}
        ssl.keystore.password={_STORE_PASSWORD}
        ssl.truststore.location={folder / "broker.p12"}
        ssl.truststore.password={_STORE_PASSWORD}
        authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
        super.users=User:admin;User:ANONYMOUS
        auto.create.topics.enable=false
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        transaction.state.log.num.partitions=1
        group.initial.rebalance.delay.ms=0
        log.cleaner.dedupe.buffer.size=8388608
    """)
    formatting = ["kafka.tools.StorageTool", "format", "--cluster-id", "batchfeedSecureBrokerA", "--config", settings]
    subprocess.run([*_JAVA, *formatting], check=True)
    log = folder / "broker.log"
    levels = [
        f"-Dorg.slf4j.simpleLogger.{each}"
        for each in ("defaultLogLevel=error", "log.kafka.server.KafkaRaftServer=info")
    ]
    with log.open("w") as output, subprocess.Popen([*_JAVA, *levels, "kafka.Kafka", settings], stderr=output) as broker:
        try:
            while "Kafka Server started" not in log.read_text():
                assert broker.poll() is None, log.read_text()
                time.sleep(0.2)
            yield SecureBroker(folder, f"127.0.0.1:{port}")
        finally:
            broker.kill()
