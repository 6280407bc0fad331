"""Tools, habits and scripted readers that the tests of the user's words share."""

from typing import Literal

from penchant import Engine, ScriptedLLM
from penchant.integrations import Attempt, Gate
from penchant.language import QUOTES


def order_coffee(
    drink: str,
    milk: Literal["whole", "oat", "soy"] | None = None,
    size: Literal["small", "medium", "large"] | None = None,
): ...
def book_flight(to: str, cabin: Literal["economy", "business"], max_price: float | None = None): ...
def create_repository(name: str, private: bool = False): ...
def add_to_cart(item: str, size: Literal["S", "M", "L"]): ...
def rent_car(city: str, insurance: bool | None = None): ...
def update_task(
    task_id: str,
    due: str | None = None,
    priority: Literal[1, 2, 3, 4] | None = None,
    color: Literal["green", "red"] | None = None,
): ...
def read_file(path: str, head: int | None = None): ...


TOOLS = [order_coffee, book_flight, create_repository, add_to_cart, rent_car, update_task, read_file]
COFFEE, LATTE = "order_coffee", {"drink": "latte"}


def used_to(tool, times=8, llm=None, store=None, **habit):
    engine = Engine(TOOLS, llm=llm, store=store)
    for _ in range(times if habit else 0):
        engine.observe("ana", tool, habit)
    return engine


def run(engine, tool, arguments, messages, *, partial=False, session=None, **options):
    """Admit one call on a new worker, and learn from it."""
    gate = Gate(engine, user="ana", **options)
    ruling = gate.admit(Attempt(tool, arguments, messages, session=session, partial=partial))
    gate.learn(ruling)
    return ruling


def hearing(*items):
    """A capable model that always lists these items."""
    return ScriptedLLM(lambda request: {"items": list(items)})


def quoted(arguments, scope="this_call", **quotes):
    return arguments | {QUOTES: [{"argument": a, "quote": q, "scope": scope} for a, q in quotes.items()]}


def support(engine, tool, argument, value):
    return engine.belief("ana", tool, argument).support.get(value, 0)
