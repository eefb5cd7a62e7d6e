name: chat
task: causal-lm
tokenizer:
  path: ../tokenizers/byte-level/tokenizer.json  # or: model: HuggingFaceTB/SmolLM2-135M-Instruct
chat-template: template.jinja  # leave this out to use the model's own
max-length: 1024
