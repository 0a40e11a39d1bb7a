"""Which sessions have logged in as which users, so that a visitor stays one person under either id."""

from collections import OrderedDict
from collections.abc import Callable

from app.store.events import LoggedEvent
from app.visitors import Visitor

MOST_SESSIONS = 100_000
SESSIONS_A_USER = 10


class Logins:
    """Requests read it while live memory's thread writes."""

    def __init__(self) -> None:
        self._users: OrderedDict[str, str] = OrderedDict()
        self._sessions: dict[str, tuple[str, ...]] = {}

    def note(self, event: LoggedEvent) -> None:
        session, user = event.session_id, event.user_id
        if not (session and user) or session in self._users:
            return
        self._users[session] = user
        self._sessions[user] = (*self._sessions.get(user, ()), session)[-SESSIONS_A_USER:]
        if len(self._users) > MOST_SESSIONS:
            self._drop(next(iter(self._users)))

    def forget(self, is_deleted: Callable[[Visitor], bool]) -> None:
        """A user's sessions are deleted with them, so only sessions need asking about."""
        for session in [id for id in self._users if is_deleted(Visitor("session", id))]:
            self._drop(session)

    def user_of(self, event: LoggedEvent) -> str | None:
        return event.user_id or self._users.get(event.session_id or "")

    def pairs(self) -> list[tuple[Visitor, Visitor]]:
        """Each session, and its user."""
        return [(Visitor("session", session), Visitor("user", user)) for session, user in self._users.items()]

    def aliases(self, visitor: Visitor) -> list[Visitor]:
        if visitor.kind == "user":
            return [Visitor("session", session) for session in self._sessions.get(visitor.id, ())]
        user = self._users.get(visitor.id)
        return [Visitor("user", user)] if user else []

    def _drop(self, session: str) -> None:
        user = self._users.pop(session)
        if others := tuple(id for id in self._sessions.get(user, ()) if id != session):
            self._sessions[user] = others
        else:
            self._sessions.pop(user, None)
