"""One gloo job that plays all of test_distributed.py's scenes, since starting PyTorch is slow."""

import atexit
import functools
import gc
import json
import os
import signal
import sys
import threading
from datetime import timedelta
from pathlib import Path

import library_trainers
import samples
import torch
import torch.distributed as distributed
import train_tagger
import transformers
from accelerate import Accelerator, DataLoaderConfiguration
from local_stack import Stack
from scripted import END, ScriptedFeed, numbers
from test_data_module import Follower, fit
from test_trainer import trainer_of
from torch.utils.data import DataLoader

from batchfeed import Feed, FeedError, _ranks
from batchfeed.hf import FeedTrainer
from batchfeed.lightning import FeedDataModule

# As conftest.py does, and for its reasons.
gc.freeze()
atexit.register(gc.unfreeze)

STACK = Stack(Path(sys.argv[1]), *sys.argv[2:4])
RANK = int(os.environ["RANK"])


def open_feed(name="tagging", **settings):
    return Feed(name, **{"idle_timeout": 60, **STACK.address, **settings})


def scripted(*script):
    """The first rank writes it; the other gets only its name."""
    source = ScriptedFeed(STACK, partitions=2).write(*script) if RANK == 0 else None
    name = [source and source.name]
    distributed.broadcast_object_list(name)
    return source, name[0]


def train(feed, after_step=lambda batch: None):
    """A collective in each step, as in training: unequal steps would hang."""
    seen = []
    try:
        for batch in feed:
            distributed.all_reduce(torch.ones(1))
            seen.append(batch.number)
            after_step(batch)
    except FeedError as error:
        seen.append(type(error).__name__)
    return seen


def odd_batches():
    carried, padded = open_feed(), open_feed(remainder="pad")
    return [train(carried), train(carried), train(padded), train(padded)]


def newest():
    source, name = scripted(4)
    early = open_feed(name, start="newest")
    distributed.barrier()
    if source:
        source.write(4, END, 1, END)
    distributed.barrier()
    feed = early if RANK == 0 else open_feed(name, start="newest")
    distributed.barrier()
    if source:
        source.write(1, END)
    return [train(feed), train(feed)]


def number_just_arriving():
    source, name = scripted(4)
    early = open_feed(name, start=4)
    distributed.barrier()
    if source:
        source.write(END, 2, END)
    distributed.barrier()
    return train(early if RANK == 0 else open_feed(name, start=4))


def idle():
    source, name = scripted(3)
    feed = open_feed(name, idle_timeout=None)
    before = train(feed, lambda _: setattr(feed._loop, "_idle_timeout", 0.5 if RANK else None))
    feed._loop._idle_timeout = 60
    if source:
        source.write(1, END)
    distributed.barrier()
    return [before, train(feed)]


def stop_in_a_step():
    feed = open_feed()
    return [train(feed, lambda batch: batch.number == 1 and feed.stop()), feed.stopped, feed.state_dict()["number"]]


def signal_in_a_wait():
    _, name = scripted(3)
    feed = open_feed(name)
    signal.signal(signal.SIGUSR1, lambda *_: feed.stop())
    later = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGUSR1))
    return [train(feed, lambda _: RANK == 0 and later.start()), feed.stopped]


def fingerprint():
    source, name = scripted(3)
    feed = open_feed(name)
    if source:
        source.fingerprint = "second"
        source.write(3, END)
    return train(feed)


def new_labels():
    source, name = scripted(3)
    events = []

    def grow(names):
        distributed.barrier()  # As resizing a sharded model would.
        events.append(names)

    feed = open_feed(name, on_new_labels=grow)
    distributed.barrier()
    if source:
        source.add_labels("a", "b").write(3, END)
    train(feed, lambda batch: events.append(batch.number))
    return [events, feed.labels, feed.state_dict()["label_count"]]


def side_groups_timeout():
    (group,) = _ranks._side_groups.values()
    return group._get_backend(torch.device("cpu")).options._timeout.total_seconds()


def different_positions():
    return train(open_feed(start=RANK))


def accelerate():
    refused = []
    for dispatch in (True, False):
        accelerator = Accelerator(cpu=True, dataloader_config=DataLoaderConfiguration(dispatch_batches=dispatch))
        refused += train(accelerator.prepare(DataLoader(open_feed())))
    settings = samples.settings(STACK.folder / "plain", max_steps=2)
    try:
        transformers.Trainer(samples.bert(), settings, train_dataset=open_feed()).train()
    except FeedError as error:
        refused.append(str(error))
    return refused


def trainer_resume():
    folder = STACK.folder / "checkpoints"
    whole = trainer_of(open_feed(remainder="pad"), folder, save_strategy="steps", save_steps=1)
    whole.train()
    distributed.barrier()
    runs = []
    for update in (1, 2, 3):
        resumed = trainer_of(open_feed(remainder="pad"), STACK.folder / "resumed")
        resumed.train(str(folder / f"checkpoint-{update}"))
        runs.append([resumed.numbers, torch.equal(samples.weights(resumed.model), samples.weights(whole.model))])
    return [whole.numbers, runs]


def trainer_weighting():
    reference = samples.bert()
    samples.reference_update(reference, open_feed(rank=0, world_size=1))
    settings = samples.settings(STACK.folder / "weighted", max_steps=1, gradient_accumulation_steps=3)
    trainer = FeedTrainer(samples.bert(), settings, train_dataset=open_feed(remainder="pad"))
    trainer.train()
    return (samples.weights(trainer.model) - samples.weights(reference)).abs().max().item()


def trainer_evaluation():
    def compute_metrics(prediction):
        return {"words": int((prediction.label_ids != -100).sum())}

    feed, settings = open_feed(replay=True), samples.settings(STACK.folder / "evaluated")
    trainer = FeedTrainer(samples.bert(), settings, eval_dataset=feed, compute_metrics=compute_metrics)
    return [[metrics["eval_words"], metrics["eval_loss"]] for metrics in (trainer.evaluate(), trainer.evaluate())]


def dpo(output, **settings):
    feed = open_feed("for-preference", remainder="pad")
    return library_trainers.DPO.on_feed(STACK.folder, STACK.folder / output, feed, **settings)


def dpo_resume():
    settings = {"lora": True, "num_train_epochs": 2, "gradient_accumulation_steps": 2}
    whole = dpo("dpo", save_strategy="steps", save_steps=1, **settings)
    whole.train()
    distributed.barrier()
    runs = []
    for update in range(1, whole.state.global_step):
        resumed = dpo("dpo-resumed", **settings)
        resumed.train(str(STACK.folder / "dpo" / f"checkpoint-{update}"))
        runs.append([resumed.numbers, torch.equal(samples.weights(resumed.model), samples.weights(whole.model))])
    return [whole.numbers, library_trainers.logged(whole, "last_batch"), runs]


def library_updates():
    """For each trainer, one update over the whole first epoch."""
    results = {}
    for kind in library_trainers.KINDS:
        feed = open_feed(f"for-{kind.task}", remainder="pad")
        trainer = kind.on_feed(STACK.folder, STACK.folder / "update", feed, **library_trainers.ONE_UPDATE)
        trainer.train()
        results[str(kind)] = [samples.weights(trainer.model).tolist(), trainer.state.log_history[0]]
    return results


def negatives_from_other_ranks():
    loss = functools.partial(library_trainers.MultipleNegativesRankingLoss, gather_across_devices=True)
    try:
        library_trainers.EMBEDDING.on_feed(STACK.folder, STACK.folder, open_feed("for-embedding"), more={"loss": loss})
    except FeedError as error:
        return str(error)


def lightning_resume():
    def train(folder, checkpoint=None):
        data, model = FeedDataModule(open_feed(remainder="pad"), open_feed(replay=True)), Follower()
        fit(data, STACK.folder / folder, checkpoint, model, devices=2, strategy="ddp", accumulate_grad_batches=2)
        return [model.numbers, model.weight.item(), model.scores]

    whole = train("lightning")
    return [whole, [train("lightning-resumed", STACK.folder / "lightning" / f"step={step}.ckpt") for step in (1, 2, 3)]]


def alone():
    return numbers(open_feed(rank=0, world_size=1)) if RANK == 0 else None


if __name__ == "__main__":
    made_early = open_feed()
    distributed.init_process_group("gloo", timeout=timedelta(hours=3))
    results = {"made_early": train(made_early)}
    for scene in (
        *(odd_batches, newest, idle, stop_in_a_step, signal_in_a_wait, fingerprint, different_positions, alone),
        *(new_labels, side_groups_timeout),
        *(number_just_arriving, accelerate, trainer_resume, trainer_weighting, trainer_evaluation),
        *(dpo_resume, library_updates, negatives_from_other_ranks, lightning_resume),
    ):
        results[scene.__name__] = scene()
    (STACK.folder / f"rank-{RANK}.json").write_text(json.dumps(results))

    if RANK == 0:
        samples.bert().save_pretrained(STACK.folder / "start")
    distributed.barrier()
    words = [f"--model={STACK.folder / 'start'}", f"--output={STACK.folder / 'tagger'}", "--learning-rate=0.03"]
    train_tagger.train(train_tagger.parse_arguments(words), open_feed(remainder="pad"), torch.device("cpu"))
    distributed.destroy_process_group()
