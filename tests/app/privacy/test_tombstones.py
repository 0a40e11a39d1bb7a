"""Which events a deletion covers."""

from hypothesis import given
from hypothesis import strategies as st

from app.privacy.tombstones import Tombstone, Tombstones, document_name
from app.store.events import Event
from app.visitors import Visitor

TIMES = st.integers(0, 4)
VISITORS = st.sampled_from([Visitor(kind, id) for kind in ("user", "session") for id in "ab"])


@given(st.dictionaries(VISITORS, st.tuples(TIMES, TIMES)), st.sampled_from(["a", "b", None]), TIMES)
def test_an_event_is_covered_up_to_its_visitors_deletion_and_no_later(deletions, user, timestamp):
    tombstones = Tombstones()
    for visitor, (until, shared_until) in deletions.items():
        tombstones.update({document_name("00", visitor): Tombstone(9, until, shared_until).encode()})
    users_end, _ = deletions.get(Visitor("user", user), (0, 0))
    own_end, shared_end = deletions.get(Visitor("session", "a"), (0, 0))
    end = max(users_end, shared_end if user else own_end)
    event = Event(item_id="i", timestamp=timestamp, session_id="a", user_id=user)
    assert tombstones.cover(event) == (end > 0 and timestamp <= end)
