// For each code of a reject: what it means, and what to do.

const RETRY = "`batchfeed post --from-rejected` then tries them again.";
const REPOST = "Correct them, and post them again.";

const CAUSES = new Map([
  [
    "undecodable",
    [
      "The record is not in the format that the feed expects, or a field has the wrong type.",
      "Make `input` and `fields` in the config agree with what the producer sends.",
    ],
  ],
  [
    "too-large",
    [
      "The sentence, or its one row, is past a size limit.",
      "Split the text before you post it, or raise `batch.max-bytes`.",
    ],
  ],
  [
    "missing-field",
    [
      "A field that the task needs is absent.",
      "Name your columns with `post --field`, or with `fields` in the config. If labels come later than their texts, turn on `join`.",
    ],
  ],
  ["empty", ["The text has no words or tokens.", "Check that the right column was posted as the text."]],
  [
    "unknown-label",
    [
      "The label is not among the feed's labels.",
      "`batchfeed labels --add NAME` adds it to the running feed, and retries these sentences.",
    ],
  ],
  ["length-mismatch", ["There is not one tag, head or relation for each word.", REPOST]],
  ["bad-head", ["A word's head lies outside the sentence.", "Heads count from 1, and 0 is the root. " + REPOST]],
  [
    "bad-features",
    [
      "A token has the wrong number of features.",
      "Give each token every feature, or set `feature-defaults` and restart. " + RETRY,
    ],
  ],
  [
    "bad-alignment",
    [
      "The word links are malformed, or point past the words.",
      "Links look like `0-0 1-2`, and count from 0. " + REPOST,
    ],
  ],
  [
    "too-long",
    ["The row is longer than `max-length`.", "Raise `max-length` or change `overflow`, and restart. " + RETRY],
  ],
  [
    "no-target",
    [
      "Nothing is left to learn: the target is blank, or the prompt fills the row.",
      "Check the targets, or raise `max-length` and restart. " + RETRY,
    ],
  ],
  [
    "filtered",
    [
      "A transform dropped it.",
      "Nothing, if that is what the transform is for. It is set under `sources` in the config.",
    ],
  ],
  ["transform-failed", ["A transform of your own threw an exception.", "Fix the transform and restart. " + RETRY]],
  ["tokenizer-failed", ["The tokenizer raised an error on this text.", "Clean the text, or use another tokenizer."]],
  [
    "template-failed",
    [
      "There is no chat template, it fails on this conversation, or it hides where a turn lies.",
      "Use a tokenizer that has a template, and give it the roles and the order of turns that it accepts.",
    ],
  ],
  ["internal-error", ["A fault in batchfeed itself.", "Please report it, with the cause from the feed's log."]],
  ["bad-number", ["A score or column is infinite, or too large for a float32.", REPOST]],
  [
    "unmatched",
    [
      "The record that completes it did not come within `join.wait`.",
      "Check that both partial records have the same id. Raise `join.wait`, or give `join.defaults`.",
    ],
  ],
  ["held-out", ["It overlaps a test set, and must not be trained on.", "Nothing: `holdout` is doing its job."]],
  [
    "duplicate",
    [
      "It repeats an earlier sentence, or adds nothing to the one with its id.",
      "Nothing, unless your producer should not be sending repeats.",
    ],
  ],
]);

export function cause(code) {
  const [meaning, remedy] = CAUSES.get(code) ?? [
    "A newer release of batchfeed rejected it.",
    "Read the reason of each example.",
  ];
  return { meaning, remedy, isIntended: ["filtered", "held-out", "duplicate"].includes(code) };
}
