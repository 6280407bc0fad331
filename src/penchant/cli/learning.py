"""``fit`` and ``graph``: what holds for a whole population or catalogue."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from penchant.cli import inputs, views
from penchant.cli.parsing import Parser, log_flags, out_flag
from penchant.cli.terminal import Terminal
from penchant.engine import METHODS, Engine
from penchant.engine import fit as fit_prior
from penchant.engine.drawing import draw
from penchant.engine.edges import propose_edges, save_edges
from penchant.errors import InvalidInput
from penchant.models import Prior
from penchant.tools import Catalogue, with_aliases
from penchant.vocabulary import Link, link_to_dict


def fit_flags(parser: Parser) -> None:
    log_flags(parser, or_store=True)
    out_flag(parser, "where to write the prior (default: prior.json)", "prior.json")
    parser.add_argument("--method", choices=METHODS, help="svi by default; nuts suits small logs")
    parser.add_argument("--steps", type=int, metavar="N", help="more, if the fit does not converge")
    parser.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same prior")


def fit(options: Namespace, terminal: Terminal) -> None:
    """Learn a prior from many users' calls, in a log or in the store."""
    tools, source = inputs.catalogue(options), _source(options, terminal)
    if "store" in source:  # It keeps each call under the names that it was made with.
        tools = with_aliases(tools, inputs.mapping(options.alias, "--alias"))
    target = _target(options, options.out, *source.values())
    flags = vars(options)
    chosen = {name: flags[name] for name in ("method", "steps", "seed") if flags[name] is not None}
    with terminal.progress("Fitting") as show:
        show("reading the log")
        prior = fit_prior(
            tools,
            **source,
            **inputs.log_options(options),
            edges=inputs.setting(options, "edges"),
            transfer=not options.no_transfer,
            on_progress=lambda done: show(f"{done:.0%}"),
            **chosen,
        )
    prior.save(target)
    counts = {"slots": len(prior.slots), "edges": len(prior.links)}
    data = {"path": str(target), **counts, "diagnostics": prior.diagnostics}
    terminal.result(data, lambda: _fitted(terminal, prior, target))


def _source(options: Namespace, terminal: Terminal) -> dict[str, Any]:
    """What to fit on. ``--store`` is shared with the other commands, so a LOG comes before it."""
    if options.log is not None:
        if options.store is not None:
            terminal.note("warning: fitting on LOG alone. Leave it out to fit on --store.")
        return {"log": inputs.source(options.log)}
    store = inputs.setting(options, "store")
    if store is None:
        raise InvalidInput("This command needs a LOG, or --store, or PENCHANT_STORE in the environment.")
    return {"store": store}


def _fitted(terminal: Terminal, prior: Prior, target: Path) -> None:
    rows = ([name.replace("_", " "), _figure(value)] for name, value in prior.diagnostics.items())
    terminal.table(["Diagnostic", "Value"], rows)
    terminal.say()
    learned = f"{views.counted(len(prior.slots), 'argument')} and {views.counted(len(prior.links), 'edge')}"
    terminal.say(f"Wrote a prior for {learned}. Use it with --prior {target}")


def _figure(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else views.shown(value)


def graph_flags(parser: Parser) -> None:
    out_flag(parser, "also write the graph as .png, .svg, .pdf or .graphml")
    parser.add_argument("--propose", metavar="FILE", help="have an LLM propose edges, into this new file")
    parser.add_argument("--llm", metavar="MODEL", help="the litellm model to ask (default: $PENCHANT_LLM)")
    parser.add_argument("--everything", action="store_true", help="also ask about arguments that are linked")


def graph(options: Namespace, terminal: Terminal) -> None:
    """Show which arguments lean on which traits."""
    tools, settings = inputs.catalogue(options), inputs.engine_options(options)
    target = None if options.out is None else _target(options, options.out)
    if options.propose is not None:
        given = [settings["edges"]] if settings["edges"] else []
        settings["edges"] = [*_proposed(options, tools, terminal), *given]
    elif options.llm or options.everything:
        raise InvalidInput("--llm and --everything go with --propose FILE.")
    with Engine(tools, **settings) as engine:
        links = sorted(engine.model.graph.links, key=lambda link: (link.trait.name, link.slot))
        linked = {link.slot for link in links}
        unlinked = [str(a.slot) for a in tools.arguments() if a.slot not in linked]
        if target is not None:
            draw(engine.model.graph, target)
            terminal.note(f"Wrote {target}")
    data = {"tools": list(tools), "edges": [link_to_dict(link) for link in links], "unlinked": unlinked}
    terminal.result(data, lambda: _links(terminal, links, data))


def _proposed(options: Namespace, tools: Catalogue, terminal: Terminal) -> list[Link]:
    target = inputs.destination(options.propose)
    if target.exists():
        raise InvalidInput(f"{target} exists, and may have been reviewed. Name a new file, or remove it.")
    with terminal.progress("Proposing edges") as show:
        show(f"asking about {views.counted(len(tools), 'tool')}")
        links = propose_edges(tools, options.llm, everything=options.everything)
    save_edges(links, target)
    terminal.note(f"Proposed {views.counted(len(links), 'edge')}. Review them, then pass --edges {target}")
    return links


def _links(terminal: Terminal, links: list[Link], data: Mapping[str, Any]) -> None:
    def row(link: Link) -> list[object]:
        trait = link.trait
        ends = f" ({trait.low} → {trait.high})" if trait.kind == "scale" else ""
        values = " → ".join(map(views.shown, sorted(link.scores, key=link.scores.__getitem__)))
        return [trait.name + ends, str(link.slot), f"{link.weight:+.2f}", link.origin.value, values]

    if links:
        terminal.table(["Trait", "Argument", "Weight", "Origin", "Order"], map(row, links), right=[2])
        terminal.say()
    total = views.counted(len(links) + len(data["unlinked"]), "argument")
    traits = views.counted(len({link.trait.name for link in links}), "trait")
    terminal.say(
        f"{views.counted(len(data['tools']), 'tool')}: {len(links):,} of {total} linked to {traits}."
    )


def _target(options: Namespace, name: str, *read: str) -> Path:
    return inputs.destination(name, *read, *(inputs.setting(options, n) for n in ("tools", "store", "edges")))
