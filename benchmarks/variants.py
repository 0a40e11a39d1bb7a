"""The papers' ablations, each the `paper` recipe with a setting changed, and what the papers report."""

from dataclasses import replace
from typing import Any, NamedTuple

from offline.settings import Recipe, TransformerSettings


class Variant(NamedTuple):
    name: str
    recipe: Recipe
    published: str = ""
    """On MovieLens-1M, in the order of our columns. The sweeps were published only as plots."""


def ruel_variants(paper: Recipe) -> list[Variant]:
    """Its table 4 and figure 3."""

    def changed(**parts: Any) -> Recipe:
        return replace(paper, ruel=_change(paper.ruel, parts))

    return [
        Variant("RUEL", paper, ".1046, .2231, .6841, .8751"),
        Variant("No retrieval", changed(selector=None), ".0985, .2044, .1852, .2494"),
        Variant(
            "No momentum or bank",
            changed(contrast={"momentum": 0, "bank_size": 0}),
            ".1015, .2203, .6354, .8354",
        ),
        Variant("No augmentation", changed(contrast={"augments": False}), ".1032, .2206, .6774, .8694"),
        Variant("No attentive selector", changed(selector="average"), ".1018, .2204"),
        *(Variant(f"k = {k}", changed(neighbours=k)) for k in (3, 5, 20, 30)),
        *(Variant(f"Width {width}", changed(transformer={"width": width})) for width in (32, 64, 96)),
    ]


def issr_variants(paper: Recipe) -> list[Variant]:
    """Its tables 3 and 4, its choice of fusion and its figure 4."""

    def changed(**parts: Any) -> Recipe:
        return replace(paper, issr=_change(paper.issr, parts))

    gru, no_graph = paper.issr.encoder, {"branches": ("residual",)}
    transformer = {
        "encoder": TransformerSettings(gru.dropout, gru.width, window=gru.window),
        "embeds_users": False,
    }
    return [
        Variant("ISSR", paper, ".1563, .5632"),
        Variant("Sequence only", changed(graph=no_graph), ".1378, .5244"),
        Variant(
            "Matrix factorisation", changed(graph=no_graph, encoder={"factorises": True}), ".1412, .5265"
        ),
        Variant(
            "Co-occurrence graph", changed(graph={"branches": ("cooccurrence", "residual")}), ".1541, .5604"
        ),
        Variant("Bipartite graph", changed(graph={"branches": ("bipartite", "residual")}), ".1548, .5608"),
        *(
            Variant(f"Fusion by {way}", changed(graph={"fusion": way}))
            for way in ("mean", "concatenation", "gate")
        ),
        Variant("Transformer", changed(graph=no_graph, **transformer), ".1320, .5156"),
        Variant("Transformer over both graphs", changed(**transformer), ".1558, .5621"),
        *(
            Variant(f"Width {width}", changed(encoder={"width": width, "attention_width": width}))
            for width in (16, 32, 128)
        ),
    ]


def _change(settings: Any, changes: dict[str, Any]) -> Any:
    """`replace`, where a dict changes the part of that name."""
    nested = {
        name: _change(getattr(settings, name), to) for name, to in changes.items() if isinstance(to, dict)
    }
    return replace(settings, **changes | nested)
