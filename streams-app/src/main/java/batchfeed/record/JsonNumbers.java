package batchfeed.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.LongNode;
import java.math.BigDecimal;

/** A binary format's numbers as the nodes that {@link JsonTree} makes of their text. */
public final class JsonNumbers {
    private JsonNumbers() {}

    public static JsonNode of(long whole) {
        return whole == (int) whole ? IntNode.valueOf((int) whole) : LongNode.valueOf(whole);
    }

    /** With the digits that Python would write. */
    public static JsonNode of(double number) {
        return Double.isFinite(number) ? decimal(Double.toString(number)) : DoubleNode.valueOf(number);
    }

    public static JsonNode of(float number) {
        return Float.isFinite(number) ? decimal(Float.toString(number)) : DoubleNode.valueOf(number);
    }

    private static JsonNode decimal(String text) {
        BigDecimal digits = new BigDecimal(text).stripTrailingZeros();
        boolean hasPoint = digits.scale() <= 0 && Math.abs(digits.doubleValue()) < 1e16;
        return DecimalNode.valueOf(hasPoint ? digits.setScale(1) : digits);
    }
}
