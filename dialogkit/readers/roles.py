"""Each speaker's role: from `roles=`, from what the name means, or from who else is there."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from dialogkit._support import caseless
from dialogkit.readers.records import flat
from dialogkit.readers.source import ReadError, as_text
from dialogkit.readers.table import DIALOG, RECORD, SPEAKER, Table, each, objects, repeats, varies
from dialogkit.readers.vocabulary import SIDES, called, folded, is_role_word, ranked, usual_role


def key(speaker: object) -> str:
    """A speaker as `roles=` knows them."""
    return caseless(str(speaker)).strip(".:")


def checked(roles: Mapping[str, str] | None) -> dict[str, str] | None:
    """`roles=`, by `key`."""
    if roles is None:
        return None
    if not (isinstance(roles, Mapping) and all(isinstance(role, str) for role in roles.values())):
        raise TypeError('roles= maps each speaker to a role: {"Dana": "agent", "*": "customer"}.')
    return {key(speaker): usual_role(role) for speaker, role in roles.items()}


def role_of(speaker: str, roles: Mapping[str, str]) -> str:
    """From `roles`, from the name's meaning, from "*", or the name itself."""
    usual = usual_role(speaker)
    return roles.get(key(speaker), usual if usual in SIDES else roles.get("*", usual))


def find(table: Table, roles: Mapping[str, str] | None) -> np.ndarray:
    """Each row's role. With `roles={}`, names stay as they are."""
    given, dialog = roles or {}, table[DIALOG]
    found = each(lambda speaker: role_of(speaker, given), table[SPEAKER])
    for name in [n for group in ranked("role", table.names) for n in group] if given else ():
        also = each(lambda speaker: given.get(key(speaker)), table.texts(name))  # such as their id
        unlisted = ~each(lambda speaker: key(speaker) in given, table[SPEAKER]).astype(bool)
        found = np.where(unlisted & also.astype(bool), also, found)
    if roles is None:
        found = _as_stated(table, found)
        _refuse_one_side(table, found)
    speakers = list(dict.fromkeys(table[SPEAKER]))
    if len(set(found)) == 1 < len(speakers) and "*" in given and len(set(given.values())) > 1:
        raise ReadError(
            f"{table.source}: nobody in roles= speaks, so all would be {found[0]!r}. "
            f"Name some of its speakers: {speakers[:10]}."
        )
    chosen = {*SIDES, *given.values()}
    unknown = each(lambda role: role not in chosen, found).astype(bool)
    if unknown.any() and roles != {}:
        if side := _missing_side(found, unknown, dialog):
            table.notes[f"names read as the {side}"] = len(set(found[unknown]))
            return np.where(unknown, side, found)
        _refuse_names(table, found, unknown)
    table.notes["roles besides customer and agent"] = len(set(found) - set(SIDES))
    return found


def _as_stated(table: Table, roles: np.ndarray) -> np.ndarray:
    """A record may list its people with their roles, or say who made the request."""
    if not table.records or set(roles) <= set(SIDES):
        return roles
    casts = [_cast(record.about) for record in table.records]
    names = [name for group in ranked("role", table.names) for name in group]
    ids = zip(*(table.texts(name) for name in names), table[SPEAKER], strict=True)
    found = []
    for role, record, own in zip(roles, table[RECORD], ids, strict=True):
        stated = (casts[record][who] for who in (*own, "*") if who in casts[record])
        found.append(role if role in SIDES else next(stated, role))
    has_customer = "customer" in found  # else the requester's id is not of the speakers' kind
    return objects(found) if has_customer else roles


def _cast(about: Mapping[str, Any]) -> dict[str, str]:
    """The role of each id that a record gives, with "*" for everyone else."""
    fields, cast = flat(about), {}
    for name in called("requesters", fields):
        cast = {as_text(fields[name]): "customer", "*": "agent"}
    lists = (value for value in fields.values() if isinstance(value, list | tuple))
    for person in (item for items in lists for item in items if isinstance(item, dict)):
        if is_role_word(role := person.get("role") or person.get("type")):
            cast[as_text(person.get("id"))] = usual_role(str(role))
    return {who: role for who, role in cast.items() if who}


def _refuse_one_side(table: Table, roles: np.ndarray) -> None:
    """Where "Contact" talks to "User", one of those two words must mean the agent."""
    if set(roles) != {"customer"} or not all(map(is_role_word, set(table[SPEAKER]))):
        return
    words, dialog = each(folded, table[SPEAKER]), table[DIALOG]
    if len(others := varies(words, dialog)) and 2 * len(set(dialog[others])) >= len(set(dialog)):
        names = sorted(set(table[SPEAKER]))
        guess = next((name for name in names if folded(name) == "user"), table[SPEAKER][others[0]])
        raise ReadError(
            f"{table.source}: the speakers {names} would all be the customer. Say which is the "
            "agent; check this guess.",
            roles={guess: "agent"},
        )


def _missing_side(roles: np.ndarray, unknown: np.ndarray, dialog: np.ndarray) -> str | None:
    """Those who talk to "Customer" are agents, and one who talks to "Agent" is the customer."""
    theirs, names = np.unique(dialog[unknown]), len(set(roles[unknown]))
    customer, agent = (np.isin(theirs, dialog[roles == side]).mean() for side in SIDES[:2])
    if names == 1:  # a role of its own, such as "Doctor", which compares as well as any
        return None
    if customer >= 0.8 and (agent < 0.5 or names >= 3):
        return "agent"
    voices = np.sum(~repeats(dialog[unknown], roles[unknown]))
    return "customer" if agent >= 0.8 and customer < 0.5 and voices == len(theirs) else None


def _refuse_names(table: Table, roles: np.ndarray, unknown: np.ndarray) -> None:
    """Where most dialogs do not share their speakers, no turn could be compared with another."""
    dialog = table[DIALOG]
    entrances = ~repeats(dialog, roles)
    spread, total = Counter(roles[entrances & unknown]), len(set(dialog))
    rare = {name for name, count in spread.items() if count <= total / 2}
    if len(rare) < 3 or np.mean([role in rare for role in roles]) <= 1 / 3:
        return
    # A guess to start from: in each dialog, the agent is whoever is in the most others.
    best: dict[int, str] = {}
    for number, name in zip(dialog[entrances & unknown], roles[entrances & unknown], strict=True):
        if spread[name] >= spread[best.setdefault(number, name)]:
            best[number] = name
    agents = [name for name, _ in Counter(best.values()).most_common(20)]
    raise ReadError(
        f"{table.source}: speakers such as {sorted(rare)[:3]} look like names, so their turns can "
        'pair with no others. Say who is who, with "*" for all the rest; check this guess.',
        roles=dict.fromkeys(agents, "agent") | {"*": "customer"},
    )
