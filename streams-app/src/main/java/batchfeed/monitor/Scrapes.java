package batchfeed.monitor;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;

/** Joins several feeds' metrics. Prometheus wants each metric described once, with all its samples together. */
final class Scrapes {
    private Scrapes() {}

    static String join(List<String> scrapes) {
        Map<String, StringBuilder> metrics = new LinkedHashMap<>();
        for (String scrape : scrapes) {
            for (String metric : scrape.split("(?md)(?=^# HELP )", -1)) {
                String name = StringUtils.substringBefore(StringUtils.substringAfter(metric, "# HELP "), ' ');
                StringBuilder known = metrics.putIfAbsent(name, new StringBuilder(metric));
                if (known != null) {
                    known.append(metric.replaceAll("(?md)^#.*\n", ""));
                }
            }
        }
        return String.join("", metrics.values());
    }
}
