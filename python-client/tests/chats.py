"""Model-written conversations. What each role says has a word of its own, so a test can tell whose text is learned."""

import random


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def calling(*calls, **more):
    made = [{"id": f"call0000{i}", "type": "function", "function": each} for i, each in enumerate(calls)]
    return {"role": "assistant", "tool_calls": made, **more}


def result(content, name, call=0):
    return {"role": "tool", "name": name, "tool_call_id": f"call0000{call}", "content": content}


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    described = {"name": name, "description": f'Offered: it\'s "{name}" <é>', "parameters": parameters}
    return {"type": "function", "function": described}


SYSTEM = {"role": "system", "content": "Instructed to be brief."}
TOOLS = [
    tool(
        "weather",
        city={"type": "string", "description": "Where"},
        days={"type": "integer", "description": "How many", "default": 1},
        unit={"type": "string", "description": "Which", "enum": ["°C", "°F"]},
    ),
    tool(
        "plan",
        stops={"type": "array", "description": "Towns", "items": {"type": "string"}},
        limits={"type": "object", "description": "Bounds", "properties": {"cost": {"type": "number"}}},
        fast={"type": "boolean", "description": "Hurry", "default": None},
    ),
]
WEATHER = {"name": "weather", "arguments": {"city": 'Called Tromsø\'s "old" <town>', "days": 2}}
PLAN = {"name": "plan", "arguments": {"stops": ["Called", "b\n"], "limits": {"cost": 1e-05}, "fast": None, "x": True}}
ROUND = [user("Asked first?"), assistant("Answered first.")]

PLAIN = {
    "one round": {"messages": ROUND},
    "system": {"messages": [SYSTEM, *ROUND, user("Asked again?"), assistant("Answered again."), user("Asked last")]},
    "odd text": {
        "messages": [
            user(" \nAsked {{ 1 + 1 }} {% x %} 'a' \"b\" \\n <b>&\u00a0"),
            assistant("\n\nAnswered 日本語 🙂\r\n\t\u2028 "),
            user("Asked\x1c"),
            assistant("<t> Answered"),
        ]
    },
    "reasoning": {
        "messages": [
            ROUND[0],
            assistant("Answered so.", reasoning_content="Thought once."),
            user("Asked why?"),
            assistant("<think>\nThought twice.\n</think>\n\nAnswered thus."),
            user("Asked on?"),
            assistant("Answered at last.", thinking="Thought thrice."),
        ]
    },
    "parts": {"messages": [each | {"content": [{"type": "text", "text": each["content"]}]} for each in ROUND * 2]},
}
WITH_TOOLS = {
    "offered": {"messages": [SYSTEM, *ROUND], "tools": TOOLS},
    "one call": {
        "messages": [ROUND[0], calling(WEATHER, content=""), result("Returned rain", "weather"), ROUND[1]],
        "tools": TOOLS,
    },
    "two calls": {
        "messages": [
            SYSTEM,
            ROUND[0],
            calling(WEATHER, PLAN, reasoning_content="Thought of tools."),
            result('{"Returned": 1.5}', "weather"),
            result("Returned too", "plan", 1),
            ROUND[1],
            user("Asked more?"),
            calling(PLAN, content=""),
        ],
        "tools": TOOLS,
    },
    "arguments as JSON": {
        "messages": [ROUND[0], calling({"name": "weather", "arguments": '{"city": "Called"}'}, content="")],
        "tools": TOOLS[:1],
    },
}

_WORDS = "the a river Bank don't 1984 3.14 naïve Привет 日本語 🙂 ... ?! ``` <b> {{x}} {%if%} \\ \" ' <|im_end|>"
_PIECES = [*_WORDS.split(), " ", "  ", "\n", "\n\n", "\t", "\r\n", "\u00a0", "\u200b"]


def generated(count, seed):
    """Rows with an id, of one to four rounds; some have a system prompt, a turn of weight 0 or an open question."""
    draw = random.Random(seed)

    def text():
        return "".join(draw.choice(_PIECES) + draw.choice(["", " ", " "]) for _ in range(draw.randint(1, 12)))

    rows = []
    for number in range(count):
        messages = [{"role": "system", "content": text()}] * (draw.random() < 0.3)
        for _ in range(draw.randint(0, 3)):
            messages += [user(text()), assistant(text(), **draw.choice([{}, {}, {"weight": 0}, {"weight": 1}]))]
        messages += [user(text()), assistant(text()), *[user(text())] * (draw.random() < 0.1)]
        rows.append({"id": str(number), "messages": messages})
    return rows
