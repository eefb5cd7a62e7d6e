import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import library_trainers
import pytest
import samples
import torch
import transformers
from test_data_module import mean_number


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("two-ranks")


@pytest.fixture(scope="module")
def ranks(tagging, task_feed, stack, folder):
    """For each scene of two_ranks.py, what each rank saw."""
    library_trainers.save_models(folder)
    for kind in library_trainers.KINDS:
        task_feed(kind.task)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    address = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    script = [Path(__file__).with_name("two_ranks.py"), folder, stack.bootstrap, stack.registry]
    with subprocess.Popen(
        [*launcher, *address, *script], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    ) as job:
        try:
            assert job.wait(540) == 0
        finally:
            job.terminate()
    first, second = (json.loads((folder / f"rank-{rank}.json").read_text()) for rank in range(2))
    return {scene: [first[scene], second[scene]] for scene in first}


def test_an_odd_number_of_batches_gives_equal_steps(ranks):
    assert ranks["odd_batches"] == [
        [[0, 2], [4, 6, 8, 10], [0, 2, 4], [5, 7, 9, 11]],
        [[1, 3], [5, 7, 9, 11], [1, 3, 4], [6, 8, 10, 12]],
    ]


def test_a_feed_made_before_the_process_group_is_shared_out(ranks):
    assert ranks["made_early"] == [[0, 2], [1, 3]]


def test_one_rank_can_read_a_whole_feed_alone(ranks):
    assert ranks["alone"] == [[0, 1, 2, 3, 4], None]


def test_ranks_that_looked_at_different_times_agree_on_the_newest_batch(ranks):
    assert ranks["newest"] == [[[], [8]], [[], [9]]]


def test_ranks_agree_on_a_numbered_batch_that_arrived_between_their_looks(ranks):
    assert ranks["number_just_arriving"] == [[4], [5]]


def test_one_ranks_idle_timeout_raises_on_all_and_loses_nothing(ranks):
    assert ranks["idle"] == [[[0, "IdleTimeout"], [2]], [[1, "IdleTimeout"], [3]]]


def test_one_ranks_stop_ends_all_after_the_same_step(ranks):
    assert ranks["stop_in_a_step"] == [[[0], True, 2], [[1], True, 2]]
    assert ranks["signal_in_a_wait"] == [[[0], True], [[1], True]]


def test_a_fingerprint_that_changes_within_a_step_raises_on_all(ranks):
    assert ranks["fingerprint"] == [[0, "FingerprintChanged"], [1, "FingerprintChanged"]]


def test_both_ranks_hear_of_new_labels_before_the_step_in_which_only_one_has_them(ranks):
    names = ["a", "b"]
    assert ranks["new_labels"] == [[[0, names, 2, 4], names, 2], [[1, names, 3, 5], names, 2]]


def test_ranks_wait_for_each_other_as_long_as_the_job_allows(ranks):
    assert ranks["side_groups_timeout"] == [3 * 3600] * 2


def test_ranks_at_different_positions_are_refused(ranks):
    assert ranks["different_positions"] == [["StateMismatch"]] * 2


def test_accelerate_and_a_plain_trainer_are_refused_on_both_ranks(ranks):
    for dispatched, sharded, plain in ranks["accelerate"]:
        assert dispatched == sharded == "FeedError"
        assert "FeedTrainer in place of Trainer" in plain


def test_feed_trainer_resumes_exactly_with_gradient_accumulation(ranks):
    expected = [[0, 2, 4, 5, 7, 9, 11], [1, 3, 4, 6, 8, 10, 12]]
    assert ranks["trainer_resume"] == [[each, [[each[done:], True] for done in (2, 3, 5)]] for each in expected]


def test_an_update_over_two_ranks_and_a_filler_equals_one_over_the_real_batches(ranks):
    assert max(ranks["trainer_weighting"]) < 1e-5


def test_evaluation_over_two_ranks_scores_each_word_once(ranks, tagging):
    words = sum(len(sentence["words"]) for sentence in samples.tagged(19))
    loss = pytest.approx(samples.reference_update(samples.bert(), tagging()), rel=1e-5)
    assert ranks["trainer_evaluation"] == [[[words, loss]] * 2] * 2


def test_dpo_resumes_exactly_from_every_update(ranks, task_feed):
    (first, _, _), (second, _, _) = ranks["dpo_resume"]
    assert len(first) == len(second)
    assert set(first + second) == set(range(task_feed("preference").steps()))
    for numbers, last_batches, runs in ranks["dpo_resume"]:
        assert runs == [[[each for each in numbers if each > last], True] for last in last_batches[:-1]]


@pytest.mark.parametrize("kind", library_trainers.KINDS, ids=str)
def test_a_library_trainers_update_over_uneven_batches_equals_that_on_one_rank(ranks, task_feed, folder, kind):
    alone = kind.on_feed(folder, folder / "alone", task_feed(kind.task), **library_trainers.ONE_UPDATE)
    alone.train()
    expected = alone.state.log_history[0]
    for each in ranks["library_updates"]:
        weights, log = each[str(kind)]
        assert torch.allclose(torch.tensor(weights), samples.weights(alone.model), atol=1e-5)
        for name in {"loss", "num_tokens", "mean_reward"} & set(expected):
            assert log[name] == pytest.approx(expected[name], rel=1e-4)
        if kind is library_trainers.DPO:
            assert log["last_batch"] % 2 == 0  # So the second rank had a filler.
            assert log["logps/chosen"] == pytest.approx(expected["logps/chosen"], rel=1e-4)


def test_a_loss_that_gathers_negatives_from_other_ranks_is_refused(ranks):
    assert all("gather_across_devices needs" in message for message in ranks["negatives_from_other_ranks"])


def test_lightning_resumes_exactly_and_neither_learns_nor_scores_a_filler(ranks, tagging):
    weight = 0
    for update in ([0, 1, 2, 3], [4], [5, 6, 7, 8], [9, 10, 11, 12]):
        weight -= 0.1 * sum(2 * (weight - number) for number in update) / 4
    expected = [[0, 2, 4, 5, 7, 9, 11], [1, 3, 4, 6, 8, 10, 12]]
    for (whole, runs), numbers in zip(ranks["lightning_resume"], expected, strict=True):
        assert whole == [numbers, pytest.approx(weight), pytest.approx([mean_number(tagging())] * 2)]
        assert [run[:2] for run in runs] == [[numbers[done:], whole[1]] for done in (2, 3, 5)]


def test_the_tagger_example_learns_on_two_ranks(ranks, folder, tagging):
    tuned = transformers.AutoModelForTokenClassification.from_pretrained(folder / "tagger")
    assert samples.reference_update(tuned, tagging()) < samples.reference_update(samples.bert(), tagging()) - 0.2
