"""Repeated measurements, and tables of them."""

import statistics
from collections.abc import Iterable, Sequence


class Figures(dict[str, list[float]]):
    def add(self, name: str, value: float) -> None:
        self.setdefault(name, []).append(value)

    def summary(self, name: str) -> str:
        """The median, and the range if there is one."""
        middle, low, high = (number(pick(self[name])) for pick in (statistics.median, min, max))
        return middle if low == high else f"{middle} ({low} to {high})"

    def print(self, title: str) -> None:
        print_table([title, "median (range)"], [[name, self.summary(name)] for name in self])


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in [header, *rows]]
    print(lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n", flush=True)


def number(value: float) -> str:
    return (
        f"{value:,.0f}" if value >= 200 or isinstance(value, int) else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
    )
