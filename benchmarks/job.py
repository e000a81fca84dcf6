"""What is timed: a job has a case for each size, and each case has a yardstick."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import nonvol

Work = Callable[[], object]


class Call:
    """A command with its options, which runs both on the command line and from Python."""

    def __init__(self, command: str, *values: Any, **options: Any) -> None:
        self.command, self.values, self.options = command, values, options

    def __call__(self) -> Any:
        return getattr(nonvol, self.command.replace(" ", "_"))(*self.values, **self.options)

    def words(self) -> list[str]:
        words = ["nonvol", *self.command.split(), "--json"]
        for value in self.values:
            words += value if isinstance(value, list) else [value]
        for key, value in self.options.items():
            if key != "program":
                words.append(f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}"))
        program = self.options.get("program")
        return [*words, "--", *program] if program else words


@dataclass(frozen=True)
class Case:
    #: A `Call`, the words of a command that has no function, or a function that has no command.
    work: Call | list[str] | Work
    yardstick: Work | None = None
    #: The yardstick does this share of the work, since all of it would take too long.
    share: float = 1.0
    #: Undoes the work before each run, untimed.
    reset: Work = lambda: None


@dataclass(frozen=True)
class Job:
    name: str
    #: What a size counts.
    unit: str
    #: Small, usual and ten times that, unless the job has one size or a peer's own.
    sizes: Sequence[int]
    case: Callable[[int], Case]
    #: The name of the yardstick.
    beside: str = ""
    #: Whether the yardstick does the same job. If not, it is a floor.
    is_peer: bool = False
    #: Whether the work falls into independent parts, so that more cores should speed it up.
    is_batch: bool = False


def fixed(call: Call, is_batch: bool = False) -> Job:
    """A command that has one size and no yardstick."""
    name = " ".join(word for word in call.words()[1:] if word != "--json")
    return Job(f"`{name}`", "", (1,), lambda _: Case(call), is_batch=is_batch)


def run(words: Sequence[str]) -> None:
    subprocess.run(words, stdout=subprocess.DEVNULL, check=True)


def shell(line: str) -> Work:
    return lambda: run(["sh", "-c", line])
