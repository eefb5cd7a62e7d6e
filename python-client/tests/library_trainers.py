"""The five trainers that with_feed takes, each with a tiny model and generated rows."""

import random
from dataclasses import dataclass

import peft
import samples
import sentence_transformers
import torch
import transformers
import trl
from datasets import Dataset
from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

from batchfeed.hf import with_feed

SETTINGS = {
    "optim": "sgd",  # So that a wrongly scaled gradient shows in the weights.
    "learning_rate": 0.05,
    "max_grad_norm": 0,
    "bf16": False,
    "activation_checkpointing": False,
    "logging_steps": 1,
    "save_strategy": "no",
    "use_cpu": True,
    "disable_tqdm": True,
    "report_to": "none",
}
ONE_UPDATE = {"max_steps": 1, "gradient_accumulation_steps": 99}  # An epoch's end closes an update.


def rows(task, count=18):
    """Of many lengths, so that batches differ in their rows."""
    made = []
    for index in range(count):
        draw = random.Random(index)
        longest = 2 if index % 2 else 7
        first, second, third = (" ".join(draw.choices(list(samples.TAGS), k=draw.randint(1, longest))) for _ in "abc")
        fields = {
            "causal-lm": {"prompt": first, "completion": f" {second}"},
            "preference": {"prompt": first, "chosen": f" {second}", "rejected": f" {third}!"},
            "feedback": {"prompt": first, "completion": f" {second}", "label": index % 3 == 0},
            "embedding": {
                "anchor": f"{first} {index}",
                "positive": f"{second} {index}.",
                "negative": f"{index} {third}",
            },
        }
        made.append({"id": str(index), **fields[task]})
    return made


def config(task):
    tokenizer = "pieces" if task == "embedding" else "bytes"
    budget = {"causal-lm": 120, "preference": 240, "feedback": 240, "embedding": 110}[task]
    return {
        "name": f"for-{task}",
        "task": task,
        "tokenizer": {"path": f"{tokenizer}/tokenizer.json"},
        "batch": {"max-tokens": budget},
        "window": {"max-wait": "1h"},
    }


def save_models(folder):
    for name, model, tokenizer in [
        ("llama", samples.llama(), samples.byte_level()),
        ("bert", samples.bert(transformers.BertModel), samples.word_pieces()),
    ]:
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


@dataclass(frozen=True)
class Kind:
    stock: type
    config: type
    task: str

    def __str__(self):
        return self.stock.__name__

    def make(self, trainer, models, output, data, lora=False, more=None, **settings):
        """`models` is a folder that save_models has filled."""
        torch.manual_seed(0)
        more = {"args": self.config(str(output), **SETTINGS | settings), "train_dataset": data, **(more or {})}
        adapter = peft.LoraConfig(r=2, target_modules=["q_proj", "v_proj", "value"], lora_dropout=0.1)
        if self is not EMBEDDING:
            adapter.task_type = "SEQ_CLS" if self is REWARD else "CAUSAL_LM"
            return trainer(str(models / "llama"), peft_config=adapter if lora else None, **more)
        model = sentence_transformers.SentenceTransformer(str(models / "bert"), device="cpu")
        if lora:
            model.add_adapter(adapter)
        return trainer(model, **{"loss": MultipleNegativesRankingLoss(model), **more})

    def on_feed(self, models, output, feed, **settings):
        class Recording(self.stock):
            def training_step(self, model, inputs, *more):
                self.numbers.append(inputs.number)
                return super().training_step(model, inputs, *more)

        trainer = self.make(with_feed(Recording), models, output, feed, **settings)
        trainer.numbers = []
        return trainer

    def on_rows(self, models, output, groups, **settings):
        """The stock trainer, which tokenizes and collates each group of rows as one batch."""
        tables = [Dataset.from_list(group).remove_columns("id") for group in groups]
        kind = self

        class Given(self.stock):
            def get_train_dataloader(self):
                return [self.collated(table) for table in tables]

            def collated(self, table):
                if kind is not EMBEDDING:
                    packing = [False, None] if kind is SFT else []
                    table = self._prepare_dataset(table, self.processing_class, self.args, *packing, "unshuffled")
                return self.data_collator(list(table))

        # KTO takes its KL rows from within each run of this many.
        return self.make(Given, models, output, tables[0], per_device_train_batch_size=1000, **settings)


SFT = Kind(trl.SFTTrainer, trl.SFTConfig, "causal-lm")
DPO = Kind(trl.DPOTrainer, trl.DPOConfig, "preference")
KTO = Kind(trl.KTOTrainer, trl.KTOConfig, "feedback")
REWARD = Kind(trl.RewardTrainer, trl.RewardConfig, "preference")
EMBEDDING = Kind(
    sentence_transformers.SentenceTransformerTrainer,
    sentence_transformers.SentenceTransformerTrainingArguments,
    "embedding",
)
KINDS = [SFT, DPO, KTO, REWARD, EMBEDDING]


def rows_of(batches, every):
    by_id = {row["id"]: row for row in every}
    return [[by_id[id_] for id_ in batch.ids] for batch in batches]


def logged(trainer, name="loss"):
    return [log[name] for log in trainer.state.log_history if name in log]
