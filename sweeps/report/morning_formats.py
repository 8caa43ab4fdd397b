"""The morning's summary as plain text and as Markdown."""

import re

from sweeps.report.morning import FIRST_FEW, Morning, Topic

LONGEST_LINE = 500
"""Characters. A label, or the message of a user's exception, can be of any length."""

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def as_text(morning: Morning) -> str:
    """For a terminal or a log."""
    lines = [morning.title]
    for topic in morning.topics:
        lines += [f"  {topic.lead}", *(f"    - {line}" for line in _listed(topic))]
    return "\n".join(lines)


def as_markdown(morning: Morning) -> str:
    """Every mark of punctuation in the text is escaped, so none of it is read as markup."""
    blocks = [f"## {_escaped(morning.title)}"]
    for topic in morning.topics:
        blocks.append(f"**{_escaped(topic.lead)}**" if topic.is_alarming else _escaped(topic.lead))
        blocks.append("\n".join(f"- {_escaped(line.strip())}" for line in _listed(topic)))
    return "\n\n".join(filter(None, blocks))


def _listed(topic: Topic) -> list[str]:
    lines = [f"{x.name}: {x.text}" if x.name else x.text for x in topic.items[:FIRST_FEW]]
    lines = [line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…" for line in lines]
    rest = len(topic.items) - len(lines)
    return [*lines, f"and {rest:,} more"] if rest else lines


def _escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)
