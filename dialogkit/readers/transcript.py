"""Transcripts: lines of "Speaker: text", with blank lines between dialogs."""

import re
from collections import Counter
from collections.abc import Iterable

from dialogkit.dialogs import Dialog, Turn
from dialogkit.readers.options import Draft, Options
from dialogkit.readers.source import ReadError, folded, lines, located

_TIME = r"[\[(]?(?:[\d./-]{6,10},? )?\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m)?[\])]?"
_LINE = re.compile(
    rf"\s*(?:{_TIME}[ -]+)?\**(?P<name>[^\W\d_][^:：\t,!?\"“*]{{0,39}}?)(?: {_TIME})?"
    r"\**\s?(?P<colon>[:：])\**(?!//)(?P<text>.*)",
    re.IGNORECASE | re.DOTALL,
)
_HEADING = re.compile(r"[-=*_#]{3}|#+ |(dialog|dialogue|conversation|chat|ticket) #?\d\S*$", re.I)
# What people write before a colon inside a message.
_NO_NAMES = (
    "account address amount answer attachment caution code date details edit eg email error "
    "example fyi hint id important link name nb note number option order phone price ps question "
    "re reason ref reference result status step subject summary time tip title total update url "
    "warning"
)
_LABELS = frozenset(_NO_NAMES.split())


def drafts(text: str, source: str, options: Options, name: str | None = None) -> list[Draft]:
    """The dialogs of one file, numbered from 1. `name` is given for a file in a folder of them.

    Such a file is one dialog, unless each of its blocks opens as its first does and has a reply.
    """
    blocks = _blocks(lines(text), source, options)
    if name is not None:
        opener = blocks[0][1][0].role
        if len(blocks) == 1 or not all(len(t) > 1 and t[0].role == opener for _, t in blocks):
            options.notes["blank lines inside a dialog"] += len(blocks) - 1
            return [Draft(name, [turn for _, turns in blocks for turn in turns], {}, source)]
    prefix = "" if name is None else f"{name}/"
    numbered = enumerate(blocks, 1)
    return [Draft(f"{prefix}{n}", turns, {}, f"line {line}") for n, (line, turns) in numbered]


def typed(text: str) -> Dialog:
    """One dialog, with the id "query", from a transcript typed into a string.

    >>> typed("Customer: Can you call at\\n10:30 tomorrow?\\nAgent Smith: Yes.").turns
    (Turn(role='customer', text='Can you call at\\n10:30 tomorrow?', acts=()), Turn(role='agent', \
text='Yes.', acts=()))
    """
    blocks = _blocks(lines(text), "The typed transcript", Options())
    return Dialog("query", tuple(turn for _, turns in blocks for turn in turns))


def _blocks(text: list[str], source: str, options: Options) -> list[tuple[int, list[Turn]]]:
    """Runs of turns between blank lines, each with the number of its first line."""
    matches = [_LINE.fullmatch(line) for line in text]
    speakers = _speakers(matches, options)
    said: list[tuple[int, int, str, list[str]]] = []  # line, blank lines above, speaker, its lines
    blanks = 0
    for number, (line, match) in enumerate(zip(text, matches, strict=True), 1):
        if match and match["name"].strip() in speakers:
            said.append((number, blanks, match["name"].strip(), [match["text"].strip()]))
            blanks = 0
        elif not line.strip():
            blanks += 1
        elif not said or (blanks and _HEADING.match(line.strip())):
            options.notes["headings, left out"] += 1
            blanks += 100
        else:
            said[-1][3].extend([""] * bool(blanks) + [line.strip()])
            options.notes["lines joined to the turn above"] += 1
            blanks = 0
    if not said or (len(said) < 2 and said[0][0] > 10):
        found = next((line for line in text if line.strip()), "")
        raise ReadError(
            f'{source} has no lines like "Customer: Hello"; it begins {found!r:.50}. '
            "If it is no transcript, pass the right format=."
        )

    spacing = min((turn[1] for turn in said[1:]), default=0)  # 1 if the file is double-spaced
    blocks: list[tuple[int, list[Turn]]] = []
    for number, blanks, speaker, parts in said:
        if not blocks or blanks > min(spacing, 1):
            blocks.append((number, []))
        with located(source, f"line {number}", "transcript"):
            blocks[-1][1].append(Turn(options.role(speaker), "\n".join(parts).strip()))
    return blocks


def _speakers(matches: Iterable[re.Match[str] | None], options: Options) -> set[str]:
    """Which of the words before a colon name a speaker, and are no part of a sentence."""
    found = [match for match in matches if match]
    plain = Options({**options.roles, "*": ""})
    known = {match["name"].strip() for match in found if plain.role(match["name"])}
    spaced = (m for m in found if m["colon"] == "：" or not m["text"][:1].strip())
    counts = Counter(match["name"].strip() for match in spaced if match["text"].strip())
    two_sided = len({options.role(name) for name in known}) > 1

    def is_name(name: str) -> bool:
        words = name.split()
        if _LABELS.intersection(map(folded, words)) or len(words) > 3:
            return False
        capitals = not any(word[0].islower() for word in words)
        if not two_sided:
            return capitals or len(words) == 1
        # Beside a customer and an agent, a third speaker must look the part.
        cased = name.lower() != name.upper()
        return capitals and (cased or counts[name] > 1)

    return known | set(filter(is_name, counts))
