"""Which column of a table is which: by its usual names, or as `columns=` says."""

from collections.abc import Mapping

from dialogkit._support import check_choice
from dialogkit.readers.sheets import Sheet
from dialogkit.readers.source import ReadError, folded, usual_role

Columns = Mapping[str, str | None]

# For each field, groups of folded names, the surest first. Two of one group are ambiguous.
_GROUPS = {
    "id": (
        "conversationid dialogid dialogueid convid",
        "ticketid chatid threadid sessionid caseid",
        "conversation dialog dialogue ticket chat thread session ticketnumber",
        "id",
    ),
    "role": (
        "role speakerrole senderrole authorrole speakertype sendertype authortype actortype",
        "speaker sender author from participant actor who",
    ),
    "text": (
        "text message body utterance messagetext messagebody utterancetext",
        "content msg comment",
    ),
    "turn": (
        "turn turnnumber turnno turnindex turnidx turnnum",
        "turnid turnorder position utterancepos sequence seq",
        "messageorder messageindex messagenumber messageno",
    ),
    "time": ("timestamp datetime sentat", "time", "createdat created sent", "date"),
    "acts": ("acts act dialogact dialogacts dialogueact dialogueacts",),
}
_NEEDED = ("id", "role", "text")
_SYNONYMS = {name: field for field, groups in _GROUPS.items() for name in " ".join(groups).split()}


class Layout:
    """Knows a header when it sees one, and finds each field's column under it."""

    def __init__(self, columns: Columns | None = None) -> None:
        if columns is not None and not isinstance(columns, Mapping):
            raise TypeError('columns= maps a field to its header, such as {"text": "Body"}.')
        self.given = {_field(field): name for field, name in (columns or {}).items()}

    def _groups(self, field: str) -> list[list[str]]:
        if field not in self.given:
            return [group.split() for group in _GROUPS[field]]
        return [] if self.given[field] is None else [[folded(self.given[field])]]

    def names(self, field: str, row: set[str]) -> bool:
        """Whether one of these folded headers stands for the field."""
        return any(row.intersection(group) for group in self._groups(field))

    def mark(self, row: set[str]) -> int:
        """How many of id, role and text the row names, if that is two or more."""
        found = sum(self.names(field, row) for field in _NEEDED)
        return found if found > 1 else 0

    def candidates(self, field: str, sheet: Sheet) -> list[list[str]]:
        """The sheet's columns that might hold the field, in groups, the surest first."""
        if self.given.get(field) in sheet.columns:
            return [[str(self.given[field])]]
        taken = {folded(name) for other, name in self.given.items() if name and other != field}
        free = [name for name in sheet.columns if folded(name) not in taken]
        groups = ([n for n in free if folded(n) in group] for group in self._groups(field))
        found = [group for group in groups if group]
        if not found and (field in _NEEDED or self.given.get(field)):
            asked = f" {self.given[field]!r}" if field in self.given else ""
            raise ReadError(
                f"{sheet.source} has no {field} column{asked}; its columns are "
                f"{[name[:30] for name in sheet.columns][:20]}. A table needs one row for each "
                f'message. Name the column: columns={{"{field}": "its header"}}.'
            )
        return found

    def find(self, field: str, sheet: Sheet) -> str | None:
        """The one column of that field, if there is any."""
        groups = self.candidates(field, sheet)
        if field == "role":  # of a column of names and one of roles, take the roles
            names = (name for group in groups for name in group)
            sides = {
                n: {usual_role(str(cell)) for cell in sheet.columns[n].values[:200]} for n in names
            }
            if plain := [name for name, found in sides.items() if found >= {"customer", "agent"}]:
                return plain[0]
        if not groups:
            return None
        first, *others = groups[0]
        if any(
            (sheet.columns[first].cells != sheet.columns[other].cells).any() for other in others
        ):
            raise ReadError(
                f"{sheet.source}: any of the columns {groups[0]} could be the {field}. "
                f'Say which: columns={{"{field}": "{first}"}}.'
            )
        return first


def _field(name: str) -> str:
    """A key of `columns=`. "dialog_id" is as good as "id"."""
    field = name if name in _GROUPS else _SYNONYMS.get(folded(name), name)
    check_choice("a key of columns", field, _GROUPS)
    return field
