"""From a request and its scenario to the engine's query."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from app.api.attributes import attributes_to_show, check_attributes
from app.api.auth import Caller
from app.api.errors import invalid
from app.api.schemas.recommend import ListRequest, RecommendRequest, SimilarRequest
from app.api.schemas.rules import BoostRule, ListOptions, Scenario
from app.catalogue.values import plain
from app.engine.query import Query
from app.engine.rules import NO_RULES, Boost, Cap, Pin, Rules
from app.experiments.definition import Arm
from app.service import Service

USUAL_COUNT = 10
NO_SCENARIO = Scenario()
NO_ATTRIBUTES: frozenset[str] = frozenset()
RULE_FIELDS = frozenset({"filter", "boost", "pins", "caps", "diversity", "attributes"})


async def query_of(
    body: RecommendRequest | SimilarRequest,
    shown: Sequence[str],
    caller: Caller,
    service: Service,
    arm: Arm | None = None,
) -> Query:
    """`shown` are the items of the earlier pages."""
    scenario = _scenario((arm and arm.scenario) or body.scenario, service)
    rules, attributes = NO_RULES, NO_ATTRIBUTES
    if _has_rules(body) or _has_rules(scenario):
        rules, attributes = await _checked_rules(body, scenario, len(shown), caller, service)
    exclude = [*(scenario.exclude or ()), *(body.exclude or ()), *shown]
    if isinstance(body, SimilarRequest):
        subject: dict[str, Any] = {"history": [body.item_id], "model": "similar"}
        exclude.append(body.item_id)
    else:
        subject = {
            "history": body.history or (),
            "model": (arm.model if arm else body.model) or scenario.model or "blend",
            "exclude_seen": scenario.exclude_seen if body.exclude_seen is None else body.exclude_seen,
            "visitors": body.visitors if body.consent else (),
            "shows_sessions": bool(body.explain) and caller.role == "admin",
        }
    return Query(
        count=body.count or scenario.count or USUAL_COUNT,
        exclude=exclude,
        only=_in_both(scenario.only, body.only),
        explain=bool(body.explain),
        trusted=caller.trusted,
        rules=rules,
        attributes=attributes,
        version=arm.version if arm else None,
        **subject,
    )


async def check_options(
    options: ListOptions, caller: Caller, service: Service, scenario: Scenario = NO_SCENARIO
) -> None:
    await check_attributes(list(_rules([options], 0).tests()), options, scenario, caller, service)


def _has_rules(options: ListOptions) -> bool:
    return not RULE_FIELDS.isdisjoint(options.model_fields_set)


async def _checked_rules(
    body: ListRequest, scenario: Scenario, offset: int, caller: Caller, service: Service
) -> tuple[Rules, frozenset[str]]:
    """With the attributes to show."""
    if _has_rules(body):
        await check_options(body, caller, service, scenario)
    rules, attributes = _rules([scenario, body], offset), attributes_to_show(body, scenario, caller, service)
    await service.index({test.attribute for test in rules.tests()})
    return rules, frozenset(attributes)


def _in_both(first: list[str] | None, second: list[str] | None) -> list[str] | None:
    if first is None or second is None:
        return second if first is None else first
    return list(set(first).intersection(second))


def _scenario(name: str | None, service: Service) -> Scenario:
    if name is None:
        return NO_SCENARIO
    if content := service.documents.shelves["scenario"][name]:
        return _parsed(content)
    raise invalid(f"scenario: There is no scenario {name!r}")


@lru_cache(maxsize=256)
def _parsed(content: bytes) -> Scenario:
    return Scenario.model_validate_json(content)


def _rules(sources: Sequence[ListOptions], offset: int) -> Rules:
    """All of them together. Of two pins the earlier wins, and of two diversities the later."""
    return Rules(
        filters=[options.filter.condition for options in sources if options.filter],
        boosts=[_boost(boost) for options in sources for boost in options.boost or ()],
        pins=[
            Pin(pin.position - 1 - offset, pin.item_id) for options in sources for pin in options.pins or ()
        ],
        caps=[Cap(plain(name), most) for options in sources for name, most in (options.caps or {}).items()],
        diversity=next(
            (options.diversity for options in reversed(sources) if options.diversity is not None), 0
        ),
    )


def _boost(rule: BoostRule) -> Boost:
    return Boost(rule.factor, rule.filter.condition if rule.filter else rule.items or ())
