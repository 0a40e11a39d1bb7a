"""The `segue batch` command."""

from pathlib import Path
from typing import Annotated, Any

import orjson
from cyclopts import Group, Parameter, validators

from app.engine.query import ModelName
from app.errors import SegueError
from app.models import Flag, StoreOption
from app.settings import Settings
from app.store.backends import has_service
from offline.destinations import check_outputs
from offline.options import USUAL_COLUMNS, EventOptions
from offline.progress import say

WHOSE = Parameter(
    group=Group("Whose lists (by default, every user's)", validator=validators.MutuallyExclusive())
)


def batch(
    *,
    out: Path,
    users: Annotated[Path | None, WHOSE] = None,
    events: Annotated[Path | None, WHOSE] = None,
    similar: Annotated[Flag, WHOSE] = False,
    count: int | None = None,
    model: ModelName | None = None,
    scenario: str | None = None,
    filter: str | None = None,
    attributes: str | None = None,
    store: StoreOption = None,
    version: str | None = None,
    columns: EventOptions = USUAL_COLUMNS,
) -> None:
    """Write the lists that the service would give, with a row for each recommendation.

    Parameters
    ----------
    out
        A file that ends in .csv, .csv.gz or .parquet.
    users
        A file of ids, one a line, or a table with a column of users or sessions.
    events
        A file of events. Each of its visitors gets a list from their history in that file.
    similar
        Give every item its similar items.
    count
        The length of each list. Left out, it is the scenario's or 10.
    model
        Left out, it is the scenario's or `blend`.
    scenario
        A stored scenario, whose rules hold.
    filter
        What the items' attributes must be, as JSON.
    attributes
        The attributes to write, between commas, or `all`.
    version
        Left out, it is the current one.
    """
    # Imported late, so that --help is quick.
    from offline.batch.table import check_format
    from offline.batch.writing import audience_of, request_of, write_lists

    if similar and model:
        raise SegueError("--similar has a model of its own. Leave out --model.")
    request = request_of(
        count=count, model=model, scenario=scenario, filter=_json(filter), attributes=_names(attributes)
    )
    settings = Settings(model_store=store) if store else Settings()
    check_format(out)
    kept = settings.model_store, settings.archive, settings.database, settings.snapshot
    check_outputs([out], [users, events, *kept])
    audience = audience_of(users, events, similar, columns)
    if not has_service(settings):
        say(f"No service keeps its data in {settings.data_dir}, so no posted event or deletion counts.")
    write_lists(settings, version, request, audience, out)


def _json(filter: str | None) -> Any:
    try:
        return None if filter is None else orjson.loads(filter)
    except orjson.JSONDecodeError as error:
        example = """'{"price": {"lt": 50}}'"""
        raise SegueError(f"--filter is not JSON: {error}. Write it like {example}.") from None


def _names(attributes: str | None) -> list[str] | bool:
    return attributes == "all" or [name for name in (attributes or "").split(",") if name.strip()]
