"""Reads YAML 1.2 into JSON data, and remembers the line of every key and item."""

import math
import re
import warnings
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from ticketplan.planner.errors import Location, PolicyError, Problem, quoted

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 40
MAX_EXPANDED_VALUES = 200_000
MAX_EXPANDED_CHARACTERS = 4 * MAX_CHARACTERS

_TAG = "tag:yaml.org,2002:"
_TOO_DEEP = f"the policy is nested more than {MAX_DEPTH} levels deep, or an alias stands inside its own anchor."


@dataclass
class Document:
    name: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def problem(self, location: Location, message: str) -> Problem:
        """A problem on the line of `location`, or of the nearest place above it that was written."""
        while location and location not in self.lines:
            location = location[:-1]
        ending = "" if message.endswith((".", "?")) else "."
        return Problem(self.name, self.lines.get(location, 1), message + ending)


def read_document(text: str, name: str) -> Document:
    """Raises PolicyError."""
    return _Reader(text, name).read()


class _Reader:
    def __init__(self, text: str, name: str) -> None:
        self._text = text.removeprefix("\ufeff")
        self._document = Document(name)
        self._yaml = YAML(typ="safe", pure=True)
        self._yaml.max_depth = MAX_DEPTH
        self._problems: list[Problem] = []
        self._values = self._characters = 0

    def read(self) -> Document:
        if len(self._text) > MAX_CHARACTERS:
            self._fail(1, f"the policy is longer than {MAX_CHARACTERS:,} characters. Move examples into CSV files.")
        root = self._compose()
        if root is not None:
            self._document.lines[()] = _line(root)
            self._document.data = self._convert(root, ())
        if self._problems:
            raise PolicyError(dict.fromkeys(self._problems))
        return self._document

    def _fail(self, line: int, message: str) -> NoReturn:
        raise PolicyError([Problem(self._document.name, line, message)]) from None

    def _note(self, node: Node, message: str) -> None:
        self._problems.append(Problem(self._document.name, _line(node), message))

    def _compose(self) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._yaml.compose(self._text)
        except MaxDepthExceededError as error:
            self._fail(error.problem_mark.line + 1, _TOO_DEEP)
        except MarkedYAMLError as error:
            self._fail(*self._describe(error))
        except ReaderError as error:
            line = self._text.count("\n", 0, error.position) + 1
            self._fail(line, f"the character U+{error.character:04X} is not allowed. Save the file as UTF-8 text.")
        except (YAMLError, ValueError, AssertionError, OverflowError) as error:
            self._fail(1, f"this is not valid YAML: {error}")

    def _describe(self, error: MarkedYAMLError) -> tuple[int, str]:
        mark = error.problem_mark or error.context_mark
        lines = self._text.splitlines() or [""]
        number = min(mark.line + 1 if mark else 1, len(lines))
        line, problem = lines[number - 1], str(error.problem)
        if "'\\t'" in problem or re.match(r" *\t", line):
            return number, "YAML does not allow a tab here. Use spaces."
        message = f"this is not valid YAML: {problem}"
        if error.context and error.context_mark and error.context_mark.line + 1 != number:
            message += f", {error.context} that starts on line {error.context_mark.line + 1}"
        if any("\xa0" in near for near in lines[max(0, number - 2) : number]):
            message += ". There is a no-break space (U+00A0) on this line or the one before; use an ordinary space"
        elif "escape" in problem:
            message += ". Put a pattern with backslashes in single quotes"
        elif "mapping values" in problem:
            message += ". Check the indentation, and put text that contains ': ' in quotes"
        elif re.search(r"(?<![\"'])\{\{", line):
            message += ". Put text that contains {{ }} in quotes"
        return number, message + "."

    def _convert(self, node: Node, location: Location) -> Any:
        self._count(node, len(location))
        if isinstance(node, ScalarNode):
            return self._scalar(node)
        if str(node.tag) not in (_TAG + "map", _TAG + "seq"):
            self._note(node, f"the tag {quoted(node.tag)} is not allowed.")
        entries = self._entries(node, len(location)) if isinstance(node, MappingNode) else {}
        if isinstance(node, SequenceNode):
            self._document.lines.update({(*location, index): _line(item) for index, item in enumerate(node.value)})
            return [self._convert(item, (*location, index)) for index, item in enumerate(node.value)]
        self._document.lines.update({(*location, key): _line(pair[0]) for key, pair in entries.items()})
        return {key: self._convert(value, (*location, key)) for key, (_, value) in entries.items()}

    def _count(self, node: Node, depth: int) -> None:
        self._values += 1
        self._characters += len(node.value)
        if depth > MAX_DEPTH:
            self._fail(_line(node), _TOO_DEEP)
        if self._values > MAX_EXPANDED_VALUES or self._characters > MAX_EXPANDED_CHARACTERS:
            limits = f"{MAX_EXPANDED_VALUES:,} values or {MAX_EXPANDED_CHARACTERS:,} characters"
            self._fail(_line(node), f"with its aliases written out, the policy has more than {limits}.")

    def _entries(self, node: Node, depth: int) -> dict[str, tuple[Node, Node]]:
        """A map's keys and values, with those that `<<` merges in."""
        merged: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            self._count(key, depth)
            if not isinstance(key, ScalarNode):
                self._note(key, "a key must be plain text. Put text that starts with {{ in quotes.")
            elif str(key.tag) == _TAG + "merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if isinstance(source, MappingNode):
                        merged = self._entries(source, depth + 1) | merged
                    else:
                        self._note(key, "'<<' takes the alias of a map.")
            elif (name := self._string(key)) in own:
                self._note(key, f"the key {quoted(name)} is already given on line {_line(own[name][0])}.")
            else:
                own[name] = (key, value)
        return merged | own

    def _scalar(self, node: ScalarNode) -> Any:
        tag = str(node.tag).removeprefix(_TAG)
        if tag in ("str", "timestamp", "value", "merge"):
            return self._string(node)
        if tag not in ("null", "bool", "int", "float"):
            self._note(node, f"the tag {quoted(node.tag)} is not allowed. Put text that starts with ! in quotes.")
            return None
        try:
            value = getattr(self._yaml.constructor, f"construct_yaml_{tag}")(node)
            if value is None or math.isfinite(value):
                return value
        except (ValueError, LookupError, OverflowError):
            pass
        self._note(node, f"{quoted(node.value)} is not a usable number. Put it in quotes if it is text.")
        return None

    def _string(self, node: Node) -> str:
        try:
            # JSON, which is also YAML, writes an emoji as two escapes.
            text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
            if "\0" not in text:
                return text
        except UnicodeError:
            pass
        self._note(node, "text may not contain a NUL or half of a surrogate pair.")
        return ""


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1
