package batchfeed.page;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The page's own files and uPlot's, from the class path. */
final class Assets {
    private static final Pattern FILE = Pattern.compile("/([A-Za-z.-]+\\.(html|js|css|svg))");
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

    private Assets() {}

    static Reply at(String path) throws IOException {
        Matcher file = FILE.matcher(path.equals("/") ? "/index.html" : path);
        if (file.matches()) {
            String name = file.group(1);
            try (InputStream in = Assets.class.getResourceAsStream(name.startsWith("uPlot.") ? UPLOT + name : name)) {
                if (in != null) {
                    return new Reply(Reply.OK, TYPES.get(file.group(2)) + "; charset=utf-8", in.readAllBytes());
                }
            }
        }
        return Reply.error(Reply.NOT_FOUND, "try /, /metrics, /health/live or /health/ready");
    }
}
