name: thumbs
task: feedback
tokenizer:
  path: ../tokenizers/byte-level/tokenizer.json  # or: model: Qwen/Qwen2.5-0.5B-Instruct
join: {wait: 24h}  # a thumb finds its answer by the id
batch: {max-sentences: 4}
