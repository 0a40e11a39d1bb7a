"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from offline.reading.columns import CatalogueColumns, EventColumns
from offline.settings import RecipeName

EVENTS = Parameter(
    help="A table with `item_id`, `user_id` or `session_id` or both, and optionally `timestamp` and `type`."
)
EventsFile = Annotated[Path, EVENTS]
ItemsFile = Annotated[Path | None, Parameter(help="A catalogue: item ids, titles and attributes.")]
BrowsingFile = Annotated[
    Path | None,
    Parameter(help="Anonymous sessions to learn from and to remember, in the same form as the events."),
]
RecipeOption = Annotated[RecipeName, Parameter(help="The set of training settings.")]
Seed = Annotated[
    int,
    Parameter(
        help="The same seed, files and machine give the same models.",
        validator=validators.Number(gte=0, lt=2**63),
    ),
]
EventOptions = Annotated[EventColumns, Parameter(name="*", group="Reading the events")]
CatalogueOptions = Annotated[CatalogueColumns, Parameter(name="*", group="Reading the catalogue")]
BrowsingOptions = Annotated[
    EventColumns,
    Parameter(
        name="*",
        group="Reading the browsing",
        name_transform=lambda name: f"browsing-{name.replace('_', '-')}",
    ),
]
USUAL_COLUMNS = EventColumns()
USUAL_CATALOGUE = CatalogueColumns()
