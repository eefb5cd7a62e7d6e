name: preferences
task: preference
tokenizer:
  path: ../tokenizers/byte-level/tokenizer.json  # or: model: Qwen/Qwen2.5-0.5B-Instruct
batch: {max-sentences: 4}
