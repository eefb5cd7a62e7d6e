package batchfeed.jinja;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.LocalDate;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The limits and the refusals. That the rest equals Jinja is for python-client/tests/test_chat_templates.py. */
@Timeout(120)
class TemplateTest {
    private static final String GROWING = "{% set ns = namespace(a='xx', l=[1]) %}{% for i in range(1000) %}";

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '`',
            value = {
                "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %};10,000,000 steps",
                "{{ range(100001) }};100,000 items",
                "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }};deeper than 400",
                "{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}{{ m(40) }};steps",
                "{{ 'x' * 9000000 }};8,000,000 characters",
                "{{ 'x' * 999999999999 }};steps",
                "{{ ('a' * 4000000).find('a' * 2000000 ~ 'b') }};steps",
                "{{ [[1]] | tojson(indent=999999999) }};steps",
                "{{ 999999999999 * 999999999999 }};too large",
                GROWING + "{% set ns.a = ns.a ~ ns.a %}{% endfor %};steps",
                GROWING + "{% set ns.l = ns.l + ns.l %}{% endfor %};steps",
                GROWING + "{% set ns.l = [ns.l] %}{% endfor %}{{ ns.l }};deeper than 400",
                GROWING + "{% set ns.l = [ns.l, ns.l] if i < 60 else ns.l %}{% endfor %}{{ ns.l == ns.l }};steps"
            })
    void aTemplatePastALimitIsStopped(String source, String limit) {
        assertThatThrownBy(() -> render(source))
                .isInstanceOf(TemplateError.class)
                .hasMessageContaining(limit);
    }

    @Test
    void noSourceOverflowsTheStack() {
        for (String part : new String[] {"(", "[", "-", "not ", "1 if 1 else ", "1 + ", "x.", "1 | ", "{1: "}) {
            assertThatThrownBy(() -> render("{{ " + part.repeat(50_000) + "x }}"))
                    .isInstanceOf(TemplateError.class);
        }
        assertThatThrownBy(() -> render("{% if 1 %}".repeat(50_000))).hasMessageContaining("deeper than 60");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '`',
            value = {
                "{% include 'other' %};the tag 'include'",
                "{% import 'other' as o %};the tag 'import'",
                "{{ text.__class__ }};the attribute '__class__'",
                "{{ text.getClass() }};'getClass' is undefined",
                "{{ self }};the name self",
                "{{ lipsum() }};the function lipsum",
                "{{ [1, 2] | random }};the filter 'random'",
                "{{ text.format(1) }};the method format",
                "{{ strftime_now('%c') }};the date code '%c'",
                "{% set l = [] %}{{ l.append(1) }};the attribute 'append'",
                "{% macro m() %}{% generation %}{% endgeneration %}{% endmacro %}{{ m() }};a generation block inside"
            })
    void whatIsUnknownOrLiesOutsideTheArgumentsIsRefusedByName(String source, String name) {
        assertThatThrownBy(() -> render("\n" + source)).hasMessageContainingAll("line 2: ", name);
    }

    @Test
    void anArgumentIsTextAndTheDateIsTheOneGiven() {
        assertThat(render("{{ text }} {{ strftime_now('%a %-d %B %Y, %H:%M 100%%') }}"))
                .isEqualTo("{{ 1 + 1 }} Mon 3 February 2025, 00:00 100%");
    }

    private static String render(String source) {
        return Template.parse(source)
                .render(Map.of("text", "{{ 1 + 1 }}"), LocalDate.of(2025, 2, 3))
                .text();
    }
}
