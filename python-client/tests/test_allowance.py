"""The rules of `ahead`, on a simulated feed. AllowanceTest.java runs the same simulation."""

import pytest

from batchfeed._allowance import Allowance, Sight, Trainer

PER_BATCH = 32
TICKS_A_SECOND = 4


def simulate(ahead, ranks, window, min_sentences, max_wait, ticks_a_step):
    """The steps that were trained in ten minutes, and the greatest lead in batches."""
    allowance = Allowance(ahead)
    posted = taken = held = made = trained = reported = opened = lead = 0
    for tick in range(600 * TICKS_A_SECOND):
        now = tick / TICKS_A_SECOND
        opened = opened if held else now
        held, taken = held + posted - taken, posted
        while held >= window or (held >= min_sentences and now - opened >= max_wait):
            made, held, opened = made - (-min(held, window) // PER_BATCH), max(0, held - window), now
        trained += ranks if tick % ticks_a_step == 0 and made - trained >= ranks else 0
        reported = trained if tick % (2 * TICKS_A_SECOND) == 0 else reported
        posted += allowance.sentences(Sight(taken, 0, made, [Trainer("t", reported, ranks, now)]), now)
        lead = max(lead, made - trained + (posted - taken + held) // PER_BATCH)
    return trained // ranks, lead


@pytest.mark.parametrize("ahead", [1, 20])
@pytest.mark.parametrize("ranks", [1, 8])
@pytest.mark.parametrize(("min_sentences", "max_wait"), [(1, 5), (2000, 5), (1, 86_400)])
def test_no_open_window_starves_a_trainer_and_the_lead_is_bounded(ahead, ranks, min_sentences, max_wait):
    steps, lead = simulate(ahead, ranks, 4096, min_sentences, max_wait, ticks_a_step=4)
    assert steps > 300
    assert lead <= 2 * max(ahead, ranks) + 3 * 4096 // PER_BATCH


def test_a_large_window_is_not_filled_for_a_slow_trainer():
    steps, lead = simulate(20, 1, 16_384, 1, 5, ticks_a_step=8)
    assert steps > 290
    assert lead < 60


def test_a_stopped_feed_gets_no_more():
    allowance = Allowance(10)
    first = allowance.sentences(Sight(0, 0, 0, []), 0)
    assert first > 0
    assert not any(allowance.sentences(Sight(0, first, 0, []), now) for now in range(1, 100))
    assert "is it running?" in allowance.awaited


def test_the_slowest_trainer_counts_until_it_has_been_silent_for_five_minutes():
    sight = Sight(3200, 0, 100, [Trainer("slow", 3, 1, heard_at=0), Trainer("quick", 95, 1, heard_at=200)])
    allowance = Allowance(10)
    assert (allowance.sentences(sight, 299), "'slow'" in allowance.awaited) == (0, True)
    assert allowance.sentences(sight, 301) == 5 * PER_BATCH
    assert allowance.sentences(sight._replace(made=105), 600) == 0
    assert "none has" in allowance.awaited
