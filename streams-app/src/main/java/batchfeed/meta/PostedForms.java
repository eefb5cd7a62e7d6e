package batchfeed.meta;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.Stages;
import batchfeed.kafka.Cluster;
import batchfeed.record.SentenceJson;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** Tells Python, which has no config, how to read the posted sentences back: each input's form, and the join's defaults. */
public final class PostedForms {
    private PostedForms() {}

    public static void publish(Cluster cluster, FeedConfig config) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        ArrayNode inputs = json.putArray("inputs");
        for (Stages.InputTopic input : config.stages().inputs()) {
            ObjectNode form = inputs.addObject()
                    .put("topic", input.topic())
                    .put("input", Settings.nameOf(input.input()))
                    .put("source", input.source())
                    .put("context", input.context());
            input.fields().forEach(form.putObject("fields")::put);
        }
        Stages.Join join = config.stages().join();
        json.set("defaults", join == null ? json.objectNode() : SentenceJson.write(join.defaults()));
        new MetaTopic(cluster, config.topics()).update("reading", json.toString());
    }
}
