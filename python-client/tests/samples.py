"""Generated sentences, and tokenizers and models small enough to build on the spot."""

import random

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

TAGS = {"the": "DET", "a": "DET", "fox": "NOUN", "foxes": "NOUN", "hens": "NOUN", "run": "VERB", "jumped": "VERB"}
LABELS = ["DET", "NOUN", "VERB"]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "a", "fox", "hen", "run", "jump", "##e", "##s", "##d"]
TAGGING = {"name": "tagging", "task": "tagging", "tokenizer": {"path": "pieces/tokenizer.json"}, "labels": LABELS}
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ m.content }}{{ eos_token }}\n{% endfor %}"
    "{% if add_generation_prompt %}[assistant]{% endif %}"
)
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}


def tagged(count, first=0):
    sentences = []
    for index in range(first, first + count):
        draw = random.Random(index)
        words = draw.choices(list(TAGS), k=draw.randint(1, 9))
        sentences.append({"id": f"s{index}", "words": words, "tags": [TAGS[word] for word in words]})
    return sentences


def texts(count):
    return [{"id": each["id"], "text": " ".join(each["words"])} for each in tagged(count)]


def word_pieces():
    tokenizer = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(PIECES)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    names = {f"{name.strip('[]').lower()}_token": name for name in PIECES[:5]}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names)


def byte_level(chat_template=CHAT_TEMPLATE):
    tokens = ["<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({token: index for index, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", chat_template=chat_template
    )


def bert(kind=transformers.BertForTokenClassification, dropout=0.0, num_labels=3):
    torch.manual_seed(0)
    dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    return kind(transformers.BertConfig(vocab_size=len(PIECES), num_labels=num_labels, **dropouts, **TINY))


def llama():
    torch.manual_seed(0)
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=258, initializer_range=0.5, **TINY))


def weights(model):
    return torch.cat([parameter.detach().flatten() for parameter in model.parameters()])


def settings(folder, **changes):
    """Plain SGD, so that a wrongly scaled gradient shows in the weights."""
    defaults = {
        "optim": "sgd",
        "learning_rate": 0.5,
        "max_grad_norm": 0,
        "save_strategy": "no",
        "use_cpu": True,
        "disable_tqdm": True,
        "report_to": "none",
    }
    return transformers.TrainingArguments(str(folder), **{**defaults, **changes})


def reference_update(model, batches, learning_rate=0.5):
    """One SGD step on the mean loss over all the batches' targets, with no Trainer involved."""
    logits, labels = [], []
    for batch in batches:
        shift = int(model.config.model_type == "llama")
        logits.append(model(**batch).logits[:, : -shift or None].flatten(0, 1))
        labels.append(batch["labels"][:, shift:].flatten())
    loss = torch.nn.functional.cross_entropy(torch.cat(logits), torch.cat(labels))
    loss.backward()
    torch.optim.SGD(model.parameters(), learning_rate).step()
    return loss.item()
