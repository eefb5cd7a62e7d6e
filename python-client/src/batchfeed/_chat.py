"""A conversation to segments, by a Hugging Face tokenizer's chat template."""

from collections.abc import Mapping
from typing import Any


def segments_of(messages: Any, tokenizer: Any, tools: Any, is_inference: bool) -> list[dict[str, Any]]:
    """Cuts the rendered conversation so that the assistant's turns are learned, with the tokens that close them.

    A turn whose `weight` is 0 is context.
    """
    if not isinstance(messages, list) or not all(isinstance(each, Mapping) and "role" in each for each in messages):
        raise ValueError("'messages' must be a list like [{'role': 'user', 'content': '...'}, ...]")
    # Arrow gives every message the keys of all the others, and templates test for a key's presence.
    messages = [{key: value for key, value in each.items() if value is not None} for each in messages]

    def render(count: int, prompt: bool = False) -> str:
        try:
            return str(
                tokenizer.apply_chat_template(
                    messages[:count], tools=tools, tokenize=False, add_generation_prompt=prompt
                )
            )
        except Exception as error:  # A template may raise anything.
            raise ValueError(f"the chat template failed: {error}") from error

    turns = [index for index, each in enumerate(messages) if each["role"] == "assistant"]
    if not turns or (is_inference and turns[-1] < len(messages) - 1):  # A prompt to answer.
        return [{"text": render(len(messages), prompt=True), "train": False}]
    whole = render(len(messages))
    segments = []
    done = 0
    for turn in turns:
        if turn == 0 or messages[turn].get("weight") == 0:  # A greeting that nothing prompted is context too.
            continue
        prompt = render(turn, prompt=True)
        end = _turn_end(whole, len(prompt), render(turn + 1), messages[turn].get("content"), tokenizer.eos_token)
        if not whole.startswith(prompt) or end is None or not done <= len(prompt) <= end:
            raise ValueError(
                f"the chat template renders message {turn} differently once it is answered or followed, so the "
                "assistant's part cannot be told; post 'segments' of your own"
            )
        segments += [
            {"text": whole[done : len(prompt)], "train": False},
            {"text": whole[len(prompt) : end], "train": True},
        ]
        done = end
    segments.append({"text": whole[done:], "train": False})
    return [segment for segment in segments if segment["text"]]


def _turn_end(whole: str, start: int, up_to_turn: str, content: Any, eos: str | None) -> int | None:
    if whole.startswith(up_to_turn):
        return len(up_to_turn)
    # Some templates give only the last turn a reasoning block, or an end-of-sequence token.
    text = content.strip() if isinstance(content, str) else ""
    # A short answer can also stand inside the token that closes it, so every place is tried, from the last.
    place = up_to_turn.rfind(text) if text else -1
    while place >= 0:
        ending = up_to_turn[place:]
        for each in (ending, ending.removesuffix(eos or "")):
            if whole[start:].lstrip().startswith(each):
                return whole.index(each, start) + len(each)
        place = up_to_turn.rfind(text, 0, place + len(text) - 1)
    return None
