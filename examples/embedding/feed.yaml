name: search
task: embedding
tokenizer:
  path: ../tokenizers/wordpiece/tokenizer.json  # or: model: sentence-transformers/all-MiniLM-L6-v2
batch: {max-sentences: 4}
