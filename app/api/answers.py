"""A ranking as `/recommend` gives it, with no more of other visitors than the caller may see."""

import secrets

from app.engine.query import Explanation, RankedItem, Ranking
from app.service import Reason

FEWEST_SESSIONS = 5
"""A smaller count would come too close to telling what some one visitor did."""

Json = dict[str, object]


def answer(ranking: Ranking, fallback: Reason | None, explains: bool, is_admin: bool) -> Json:
    """Plain dictionaries in the shape of `schemas.Recommendation`, which would take longer to build."""
    items = [_item(item, "score") for item in ranking.items]
    body: Json = {
        "recommendation_id": secrets.token_hex(16),
        "items": items,
        "model": ranking.model,
        "model_version": ranking.version,
        "variant": None,
        "fallback": fallback,
        "unknown_items": ranking.unknown_items,
        "next_cursor": None,
    }
    for shown, item in zip(items, ranking.items, strict=True):
        if item.explanation:
            shown["explanation"] = _explanation(item.explanation, is_admin)
    if explains and is_admin:
        body["retrieved_sessions"] = [
            session._asdict() | {"items": [_item(item, "weight") for item in session.items]}
            for session in ranking.sessions
        ]
    return body


def _explanation(why: Explanation, is_admin: bool) -> Json:
    sessions = why.similar_sessions
    return {
        "because": [_item(item, "effect") for item in why.because],
        "similar_sessions": sessions if is_admin or (sessions or 0) >= FEWEST_SESSIONS else None,
        "baseline": why.baseline,
        "parts": {name: part._asdict() for name, part in why.parts.items()},
    }


def _item(item: RankedItem, score: str) -> Json:
    if item.title is None:
        return {"item_id": item.item_id, score: item.score}
    return {"item_id": item.item_id, score: item.score, "title": item.title}
