"""The page in a real browser, against a real `up`."""

import json
import random
import re
import urllib.error
import urllib.request
from pathlib import Path

import pytest
import samples
from browser import chromium
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient
from local_stack import local_stack, serving
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys

from batchfeed import Feed, post

HERE = Path(__file__).resolve().parent
TOKENIZER = {"path": str(HERE.parents[1] / "examples/tokenizers/wordpiece/tokenizer.json")}
TOKEN = "a-token-for-the-tests"
MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"
SPIKE = 40
FRESH = 3002
VIEWS = ["overview", "training", "stream", "data", "rejects", "batches", "search?id=t7"]
TICKETS = {
    "name": "tickets",
    "task": "classification",
    "tokenizer": TOKENIZER,
    "labels": ["billing", "delivery", MARKUP],
    "join": {"wait": "24h"},
    "holdout": ["test.csv"],
    "dedupe": {"match": "exact"},
    "mix": {"replay": {"share": "25%"}},
    "window": {"sentences": 500},
    "batch": {"max-sentences": 60},
}
TAGS = {
    "name": "tags",
    "task": "tagging",
    "tokenizer": TOKENIZER,
    "labels": samples.LABELS,
    "batch": {"max-sentences": 4},
}


def tickets():
    """Their label and source change two thirds of the way through."""
    draw = random.Random(0)
    for number in range(FRESH - 2):
        label, source = ("billing", "constructor") if number < 2000 else ("delivery", "chat")
        words = draw.choices(["the", "house", "is", "not", "here", "and", "you"], k=draw.randint(2, 12))
        yield {
            "id": f"t{number}",
            "text": f"{' '.join(words)} {draw.randrange(10**9)}",
            "label": label,
            "source": source,
        }
    yield {"id": MARKUP, "text": MARKUP, "label": MARKUP, "source": MARKUP}
    yield {"id": "late", "text": "my label comes later"}
    yield {"id": "late", "label": "billing"}
    yield {"id": "half", "text": "my label never comes"}
    yield {"id": "again", "text": MARKUP, "label": MARKUP, "source": MARKUP}
    yield {"id": "exam", "text": "this is in the test set", "label": "billing"}
    for name in ("odd", "withdrawn"):
        yield {"id": name, "text": f"{name} {MARKUP}", "label": f"<b>{name}</b>"}


@pytest.fixture(scope="module")
def page_stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "test.csv").write_text("text\nthis is in the test set\n")
    (folder / "tickets.yaml").write_text(json.dumps(TICKETS))
    with local_stack(folder, "--config", str(folder / "tickets.yaml")) as stack:
        yield stack


@pytest.fixture(scope="module")
def trained(page_stack):
    """Every batch, after a trainer has reported a loss with one spike."""
    post("tickets", tickets(), end=True, **page_stack.address)
    batches = []
    with Feed("tickets", trainer="nightly", idle_timeout=60, **page_stack.address) as feed:
        for batch in feed:
            feed.report(batch, loss=[9.0 if batch.number == SPIKE else 1.0 if drawn else 2.0 for drawn in batch.drawn])
            batches.append(batch)
    return batches


@pytest.fixture(scope="module")
def public(page_stack, trained):
    """The page of a process that is not on loopback. It runs `tickets`, which has no token, and the empty `tags`."""
    page_stack.config("tags").write_text(json.dumps({**TAGS, "metrics": {"token": "${PAGE_TOKEN}"}}))
    configs = [f"--config={page_stack.config(name)}" for name in ("tickets", "tags")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAGE_TOKEN", TOKEN)
        patch.setenv("BATCHFEED_STATE", str(page_stack.folder / "state"))
        arguments = ["run", *configs, *page_stack.flags, "--metrics-host=0.0.0.0"]
        with serving(arguments, page_stack.folder / "several.log") as ready:
            patch.undo()
            yield re.search(r"page=(\S+)", ready)[1].replace("0.0.0.0", "127.0.0.1")


@pytest.fixture(scope="module")
def browser():
    with chromium() as tab:
        yield tab


@pytest.fixture
def tab(browser):
    """Whatever a test does, the page logs no error, runs nothing that was posted, and asks only its own origin."""
    browser.open("about:blank")
    browser.appear()
    browser.requests(), browser.errors()
    yield browser
    origin = browser.run("return location.origin")
    asked = browser.requests()
    assert f"{origin}/app.js" in asked
    assert [address for address in asked if not address.startswith(f"{origin}/")] == []
    assert browser.errors() == []
    assert browser.run("return window.ran") is None


@pytest.fixture
def visit(tab, page_stack, trained):
    return lambda view: tab.open(f"{page_stack.page}#/tickets/{view}")


def fetch(address, **options):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        reply = direct.open(urllib.request.Request(address, **options), timeout=60)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return reply.status, reply.headers, reply.read().decode()


def plotted(tab, title):
    """Each line's values, by its name."""
    script = """const plot = [...document.querySelectorAll("line-plot")].find(each => each.spec.title === arguments[0]);
        return plot?.querySelector("canvas") && plot.spec.series.map(line => [line.name, line.values])"""
    lines = tab.until(lambda: tab.run(script, title), title)
    return {name: [value for value in values if value is not None] for name, values in lines}


def ids_shown(tab):
    return tab.texts(".rows .identity a")


def first_row_of(batches, id):
    return next((batch, batch.ids.index(id)) for batch in batches if id in batch.ids)


def test_the_overview_accounts_for_every_sentence_and_says_what_is_wrong(tab, page_stack, trained):
    tab.open(page_stack.page)
    tab.sees(
        "nightly", f"at batch {len(trained)}", "caught up", "1 waiting in the join", "The data changed", "delivery"
    )
    drawn = sum(sum(batch.drawn) for batch in trained)
    counts = [FRESH + 5, FRESH + 4, FRESH + 3, FRESH + 2, FRESH, FRESH + drawn]
    assert tab.texts(".stages b") == [f"{count:,}" for count in counts]
    assert re.search(r"Disk\n[\d.]+ [kM]B", tab.text(".tiles"))
    assert (tab.address, tab.text(".verdict")) == ("#/tickets/overview", "Needs a look")
    tab.follow("1 held out")
    tab.sees("held-out: 1 sentence", "this is in the test set")


def test_a_click_on_the_loss_opens_its_batch(tab, visit, trained):
    visit("training")
    tab.sees(f"batch {SPIKE} (9)")
    loss = plotted(tab, "Loss")
    assert (loss["fresh rows"][-1], loss["drawn rows"][-1], len(loss["each batch"])) == (2, 1, len(trained))
    assert set(plotted(tab, "Loss by source")) >= {"chat", "constructor", MARKUP}
    area = tab.one(".u-over")
    across = round(area.size["width"] * (SPIKE / (len(trained) - 1) - 0.5))
    pointer = ActionChains(tab.driver).move_to_element_with_offset(area, across, 15 - area.size["height"] // 2)
    pointer.click().perform()
    tab.sees("As posted", f"{len(trained[SPIKE].ids)} rows")
    assert tab.address == f"#/tickets/batches/{SPIKE}"
    assert ids_shown(tab) == trained[SPIKE].ids[:50]
    tab.follow("Later rows")
    tab.until(lambda: ids_shown(tab) == trained[SPIKE].ids[50:])
    tab.driver.back(), tab.driver.back()
    tab.sees("Loss by source")


def test_the_stream_and_the_data_agree_with_the_batches(tab, visit, trained):
    visit("stream")
    tab.sees("What moved", "delivery")
    assert min(plotted(tab, "Padding")["padding"]) >= 0 and max(plotted(tab, "Drift")["score"]) >= 1
    assert max(plotted(tab, "Throughput")["fresh"]) > 0
    assert set(plotted(tab, "Mix")["replay, asked for"]) == {0.25}
    tab.follow("15 minutes")
    tab.until(lambda: tab.text(".switcher [aria-current]") == "15 minutes")
    tab.follow("Data")
    tab.sees("Lengths")
    rows = [re.split(r"\s*\t\s*", row.strip())[:2] for row in tab.texts(".bars tr")]
    assert rows[:3] == [["billing", "2,001"], ["delivery", "1,000"], [MARKUP, "1"]]
    assert rows[3:5] == [["constructor", "2,000"], ["chat", "1,000"]]
    lengths = [
        length for batch in trained for length, drawn in zip(batch.lengths, batch.drawn, strict=True) if not drawn
    ]
    titles = [each.get_attribute("title").replace(",", "") for each in tab.all(".histogram li")]
    bins = [re.match(r"(\d+)(?: to (\d+))? tokens: (\d+)", title) for title in titles]
    assert sum(int(each[3]) for each in bins) == FRESH
    for least, most, count in (each.groups() for each in bins):
        assert int(count) == sum(int(least) <= length <= int(most or least) for length in lengths)


def test_the_keyboard_is_enough(tab, visit, trained):
    def tab_to(selector):
        for _ in range(40):
            tab.press(Keys.TAB)
            if tab.run("return document.activeElement.matches(arguments[0])", selector):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    visit("overview")
    tab.one(".tabs")
    tab_to("[href$=training]")
    tab.press(Keys.ENTER)
    tab.sees("Loss by source")
    tab.one("canvas")
    tab_to(".frame")
    tab.press(Keys.HOME, Keys.RIGHT, Keys.RIGHT)
    tab.sees("Batch 2", inside=".tip")
    tab.press(Keys.ENTER)
    tab.until(lambda: ids_shown(tab) == trained[2].ids[:50])
    tab.press(Keys.RIGHT)
    tab.until(lambda: ids_shown(tab) == trained[3].ids[:50])
    tab.press("/", "late", Keys.ENTER)
    batch, row = first_row_of(trained, "late")
    tab.sees(f"In batch {batch.number}, row {row}", "my label comes later", "billing")
    tab_to(".rows a")
    tab.press(Keys.ENTER)
    tab.sees("my label comes later", "[CLS]", inside="tr[aria-current]")


@pytest.mark.parametrize(
    ("id", "outcome"), [("half", "Waiting"), ("again", "Rejected as duplicate"), ("a/b?c&d=%", "“a/b?c&d=%”")]
)
def test_a_search_tells_what_became_of_an_id(tab, visit, id, outcome):
    visit("search")
    tab.sees("Find a sentence by its id")
    tab.one("[type=search]").send_keys(id, Keys.ENTER)
    tab.sees(outcome)
    tab.driver.refresh()
    tab.sees(outcome)


def test_markup_stays_text(tab, visit, trained):
    batch, row = first_row_of(trained, MARKUP)
    visit(f"batches/{batch.number}?row={row}")
    tab.sees(MARKUP, inside="tr[aria-current]")
    assert tab.text("tr[aria-current] td:nth-child(2)").count(MARKUP) == 4
    assert not tab.all("main :is(img, script)")
    tab.one("tr[aria-current] .identity a").click()
    tab.sees(f"What became of “{MARKUP}”")
    assert not tab.all("main :is(img, script)")
    tab.follow("Rejects")
    tab.sees("unknown-label: 2 sentences", "labels --add", f"odd {MARKUP}", "'<b>odd</b>'")
    assert not tab.all("main :is(img, script), .rows b")


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_fits_a_narrow_dark_window(tab, visit, view):
    tab.appear(width=360, height=700, scheme="dark")
    visit(view)
    tab.until(lambda: tab.all("main .card") and not tab.all(".loading, .unknown"))
    assert tab.run("return document.documentElement.scrollWidth") <= 360
    colors = tab.run(
        "const { color, backgroundColor } = getComputedStyle(document.body); return [color, backgroundColor]"
    )
    text, ground = ([int(part) for part in re.findall(r"\d+", color)] for color in colors)
    assert min(text) > 200 and max(ground) < 40


def test_the_page_says_when_its_process_is_gone_and_recovers(tab, visit):
    visit("data")
    tab.sees("Lengths")
    tab.driver.set_network_conditions(offline=True, latency=0, throughput=-1)
    try:
        tab.sees("does not answer", "Lengths")
    finally:
        tab.driver.delete_network_conditions()
    tab.until(lambda: "does not answer" not in tab.text())
    assert all("ERR_INTERNET_DISCONNECTED" in error for error in tab.errors())


def test_each_trouble_is_named_with_what_to_do(tab, visit):
    """Some are slow or hard to bring about, so the feed's real figures are changed in the browser."""
    troubles = {
        "feed.about.ready = false": "warn: This instance is not working right now",
        "feed.about.ready = false; feed.status.copies = 0": "bad: The feed is not running",
        "feed.status.problems = ['gone']": "bad: Data has been lost",
        "feed.status.lag = 9e6": "warn: 9,000,000 sentences wait to be read",
        "feed.status.open_windows = [{sentences: 1, age_seconds: 600}]": "warn: A window has been open for 10 minutes",
        "Object.assign(feed.status.mix.replay, {falls_short: true, achieved: 0.1})": "warn: The pool replay gives less",
        "trainer.lost = 3": "bad: 3 batches had gone before the trainer nightly",
        "Object.assign(trainer, {behind: 1, reported_seconds_ago: 600})": "warn: The trainer nightly has been silent",
        "last.rejected['unknown-label'] = 9000": "most as unknown-label",
        "last.truncated = 2000": "of recent rows were cut short",
        "feed.reports.nightly.loss.at(-1).peak = null": "bad: The loss of the trainer nightly is no longer finite",
    }
    visit("overview")
    for change, expected in troubles.items():
        script = f"""const {{ findings }} = await import("./health.js");
            const {{ Feed }} = await import("./feed.js");
            const feed = new Feed("tickets", () => {{}});
            while (!(await feed.refresh()));
            feed.history.alarms = [];
            feed.about.ready = true;
            feed.about.now = feed.history.periods.at(-1).end;
            const [trainer, last] = [feed.status.trainers[0], feed.history.periods.at(-1).counts];
            {change};
            return findings(feed).filter((each) => each.advice).map((each) => `${{each.level}}: ${{each.title}}`)"""
        (finding,) = tab.run(f"return (async () => {{ {script} }})()")
        assert expected in finding


def test_the_server_only_reads_and_serves_only_its_own_files(page_stack):
    status, headers, _ = fetch(page_stack.page)
    assert status == 200 and "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert fetch(page_stack.page + "api/tickets/status", method="POST")[0] == 405
    assert fetch(page_stack.page + "api/tickets/status", headers={"Sec-Fetch-Site": "cross-site"})[0] == 403
    assert fetch(page_stack.page + "api/tickets/batch?number=x")[0] == 400
    for path in ("Page.class", "%2e%2e/demo/feed.yaml", "api/other/status", "api/tickets/nothing"):
        assert fetch(page_stack.page + path)[0] == 404


def test_off_loopback_a_feed_without_a_token_shows_its_numbers_and_no_text(tab, public):
    tab.open(public)
    tab.sees("nightly", "The data changed", f"{FRESH:,}")
    tab.follow("Batches")
    tab.sees("Batches are hidden", "metrics: {token:")
    for question in ("batch", "tokens", "trace?id=t7", "rejects?code=unknown-label"):
        assert fetch(f"{public}api/tickets/{question}", headers={"Authorization": f"Bearer {TOKEN}"})[0] == 403
    for question in ("about", "status", "history", "reports"):
        address = f"{public}api/tickets/{question}"
        answer = tab.until(lambda address=address: '"value":null' not in (text := fetch(address)[2]) and text)
        assert not re.search("billing|delivery|constructor|chat|script", answer)


def test_a_second_feed_from_its_token_and_empty_views_to_a_trim(tab, page_stack, public):
    tab.open(public)
    tab.one("select").send_keys("tags")
    tab.sees("The feed is healthy", "waiting for sentences", "No trainer has read this feed")
    for view, words in [
        ("Training", "feed.report("),
        ("Stream", "post FILE"),
        ("Rejects", "Nothing has been rejected"),
    ]:
        tab.follow(view)
        tab.sees(words)
    tab.follow("Batches")
    tab.one("[name=token]").send_keys(TOKEN + "x", Keys.ENTER)
    tab.until(lambda: "not the feed's token" in tab.one("[name=token]").get_property("validationMessage"))
    assert fetch(f"{public}api/tags/batch")[0] == 403
    tab.one("[name=token]").send_keys(Keys.BACKSPACE, Keys.ENTER)
    tab.sees("Nothing to show yet")

    sentences = [{"words": ["the", "house"], "tags": ["DET", "NOUN"]}, {"words": ["a"], "tags": ["DET"]}]
    post("tags", sentences, end=True, **page_stack.address)
    tab.sees("2 rows")
    rows = sorted(" ".join(row.split()) for row in tab.texts(".tokens"))
    assert rows == ["[CLS] – a DET [SEP] – ·", "[CLS] – the DET house NOUN [SEP] –"]

    admin = AdminClient({"bootstrap.servers": page_stack.bootstrap})
    for topic, words in [
        ("tags.sentences", "The posted text has been trimmed"),
        ("tags.batches", "batches have been trimmed"),
    ]:
        for deletion in admin.delete_records([TopicPartition(topic, 0, -1)]).values():
            deletion.result()
        tab.driver.refresh()
        tab.sees(words)
    tab.open(f"{public}#/tags/batches/7")
    post("tags", sentences, end=True, **page_stack.address)
    tab.sees("Batch 7 has not been made yet")
    tab.open(f"{public}#/tags/batches/0")
    tab.sees("Batch 0 has been trimmed", "The oldest that is left is batch 1")


def test_what_is_forgotten_is_no_longer_shown(tab, visit, page_stack, trained):
    """It changes the feed, so it comes last."""
    batch = trained[-1]
    victim = next(id for id in batch.ids if id.startswith("t") and id != "t7")
    visit("rejects/unknown-label")
    tab.sees("withdrawn")
    page_stack.command("forget", "tickets", "--id", victim, "withdrawn", "--yes")
    visit(f"batches/{batch.number}")
    tab.until(lambda: ids_shown(tab) == [id for id in batch.ids if id != victim][:50])
    visit(f"search?id={victim}")
    tab.sees("Nothing has the id")
    visit("rejects/unknown-label")
    tab.sees("odd")
    assert "withdrawn" not in tab.text()
