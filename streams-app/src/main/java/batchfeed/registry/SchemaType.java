package batchfeed.registry;

import batchfeed.config.FeedConfig.Input;

/** The languages of a registry's schemas, under the names of its API. */
public enum SchemaType {
    AVRO("Avro", Input.AVRO),
    PROTOBUF("Protobuf", Input.PROTOBUF),
    JSON("JSON Schema", Input.JSON_SCHEMA);

    final String title;
    final Input input;

    SchemaType(String title, Input input) {
        this.title = title;
        this.input = input;
    }
}
