"""Tells the user what each stage of linking kept."""

import re
from collections import Counter
from collections.abc import Iterable

import rich

from offline.linking.dictionary import Dictionary
from offline.linking.settings import LinkSettings
from offline.progress import say
from offline.reading.rows import counted

SHOWN_TITLE = 100
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def tell(lines: Iterable[str]) -> None:
    """A title is a stranger's text, and must neither steer the terminal nor be too much for it."""
    encoding = rich.get_console().encoding
    for line in lines:
        say(_CONTROL.sub(" ", line).encode(encoding, "backslashreplace").decode(encoding))


def of_pages(dictionary: Dictionary) -> list[str]:
    linked, items, by_id = len(dictionary.items), dictionary.items["item"].n_unique(), dictionary.by_id
    lines = [
        f"Linked {linked:,} of {counted(dictionary.pages, 'distinct page')} to "
        f"{counted(items, 'item')}: {by_id:,} by id, {linked - by_id:,} by title."
    ]
    if unknown := dictionary.with_id - by_id:
        lines.append(f"Left {counted(unknown, 'page')} unlinked for an id that is not in the catalogue.")
    if len(dictionary.unlinked):
        lines.append("The commonest unlinked pages, with their views:")
        lines += [
            f"{views:>12,}  {title[:SHOWN_TITLE] or '(no title)'}"
            for title, views in dictionary.unlinked.rows()
        ]
    return lines


def of_sessions(counts: Counter[str], settings: LinkSettings) -> list[str]:
    stages = (
        ("In the log", counts["views"], counted(counts["visitors"], "visitor")),
        ("Without bots", counts["human_views"], counted(counts["human_visitors"], "visitor")),
        ("Of linked pages", counts["linked_views"], ""),
        ("Without duplicates", counts["single_views"], ""),
        (
            f"Cut at {settings.gap_hours:g}-hour gaps",
            counts["single_views"],
            counted(counts["sessions"], "session"),
        ),
        (
            f"Longer than {settings.longer_than}",
            counts["kept_views"],
            counted(counts["kept_sessions"], "session"),
        ),
    )
    return [f"{name:<22}{counted(views, 'view'):>18}  {groups}".rstrip() for name, views, groups in stages]


def why_no_sessions(counts: Counter[str]) -> str:
    if not counts["human_views"]:
        return "every visitor looks like a bot. Check --visitor-column, --max-per-minute and --max-per-day."
    if not counts["linked_views"]:
        return "no page was linked. Check that the log is about the catalogue's items, or give --url-pattern."
    return "no session is long enough. Lower --longer-than, or raise --gap-hours."
