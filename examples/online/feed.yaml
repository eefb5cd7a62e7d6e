name: intents
task: classification
tokenizer:
  path: ../tokenizers/wordpiece/tokenizer.json  # or, for a real model: model: google-bert/bert-base-cased
labels: [other]  # the rest are added as they appear

join: {wait: 24h}  # a message waits this long for the label with its id
holdout: [test.csv]  # the test set never trains
dedupe: {match: normalized}  # nor does a repeat, whatever its case and punctuation
mix:
  replay: {share: 50%}  # of the tokens that go out, half are from the feed's own past

window: {sentences: 16, min-sentences: 16}  # small, to suit the sample; a lull closes no smaller one
batch: {max-sentences: 8}
