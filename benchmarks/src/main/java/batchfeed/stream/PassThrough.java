package batchfeed.stream;

import batchfeed.admin.FeedTopics;
import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.local.LocalStack;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.jspecify.annotations.NullMarked;

/**
 * The benchmark's floor: {@code up}'s broker, topics and Streams settings, with a topology that only copies each
 * sentence to the batch topic, exactly once. It takes {@code up --config=F --data=DIR}, and runs until it is killed.
 */
@NullMarked
public final class PassThrough {
    private PassThrough() {}

    public static void main(String[] arguments) throws InterruptedException {
        FeedConfig config = FeedConfig.load(Path.of(arguments[1].substring("--config=".length())));
        LocalStack stack = LocalStack.start(Path.of(arguments[2].substring("--data=".length())), 0, 0);
        Cluster cluster = new Cluster(stack.bootstrap(), stack.registryUrl(), config);
        FeedTopics.provision(cluster, config, "", List.of(), "");
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(config.topics().sentences(), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
                .to(config.topics().batches(), Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
        KafkaStreams streams =
                new KafkaStreams(builder.build(), new StreamsSettings(config, cluster.settings()).toConfig());
        CountDownLatch running = new CountDownLatch(1);
        streams.setStateListener((state, earlier) -> {
            if (state == KafkaStreams.State.RUNNING) {
                running.countDown();
            }
        });
        streams.start();
        running.await();
        System.out.println("ready bootstrap=" + stack.bootstrap() + " registry=" + stack.registryUrl());
    }
}
