"""Random tools, rules and calls, and an evaluator of rules that is plain Python."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated, Any, Literal

from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

NUMBERS, WORDS = [0, 3, 10, 11, 900], ["safe", "wipe", "Wipe", " wipe"]
ABSENT = ...

# Each type: its annotation, its defaults, what a model may send for it, and rules with {} for its name.
ON_NUMBERS = ["{} <= 10", "{} != 900", "{} not in [11, 900]"]
ON_WORDS = ['{} != "wipe"', '"wip" not in {}.lower()']
TYPES = {
    "int": (int, NUMBERS, [*NUMBERS, "900", 900.0, True], ON_NUMBERS),
    "nullable": (int | None, [*NUMBERS, None], NUMBERS, ON_NUMBERS),
    "scaled": (Annotated[int, AfterValidator(lambda n: n * 100)], [0], [0, 9, 3], ON_NUMBERS),
    "untyped": (Any, [0, False], [0, 900, "900", True, [900]], [*ON_NUMBERS, "{} != True"]),
    "flag": (bool, [False, True], [False, True, "true", 1], ["{} != True", "not {}"]),
    "label": (Literal["safe", "wipe"], WORDS[:2], WORDS, ON_WORDS),
    "trimmed": (Annotated[str, BeforeValidator(lambda text: str(text).strip())], WORDS[:2], WORDS, ON_WORDS),
    "either": (str | list[str], ["safe"], ["safe", "wipe", ["wipe"], '["wipe"]'], ['"wipe" not in {}']),
    "list": (list[int], [], [[], [3], [3, 900], "[900]"], ["all(n <= 10 for n in {})", "sum({}) <= 10"]),
}


@dataclass(frozen=True)
class Part:
    """A parameter, or a field of the model that is the parameter ``opts``."""

    name: str
    type: str
    default: Any
    alias: str | None = None


@st.composite
def parts(draw, name, may_alias=False):
    kind = draw(st.sampled_from(sorted(TYPES)))
    alias = draw(st.sampled_from([None, f"{name}Alias"])) if may_alias else None
    return Part(name, kind, draw(st.sampled_from([*TYPES[kind][1], ABSENT])), alias)


@dataclass(frozen=True)
class Case:
    top: Part
    field: Part
    by_name: bool  # May the field be set by its own name, as well as by its alias?
    preset: Any  # The field's value in the default of ``opts``. ABSENT makes ``opts`` required.
    about: str
    rule: str
    calls: list[dict[str, Any]]

    def function(self, receive):
        """The tool, which hands all that its body gets to ``receive``."""
        field, config = self.field, ConfigDict(populate_by_name=self.by_name)
        definition = {field.name: (TYPES[field.type][0], Field(field.default, alias=field.alias))}
        model = create_model("Options", __config__=config, **definition)

        def act(*, value, opts, note="") -> str:
            """Act."""
            receive(
                {"value": value, "opts": getattr(opts, field.name) if isinstance(opts, BaseModel) else opts}
            )
            return "Done."

        preset = ABSENT if self.preset is ABSENT else model.model_construct(**{field.name: self.preset})
        defaults = {"value": self.top.default, "opts": preset, "note": ""}
        act.__kwdefaults__ = {name: value for name, value in defaults.items() if value is not ABSENT}
        act.__annotations__ |= {"value": TYPES[self.top.type][0], "opts": model, "note": str}
        return act

    @property
    def expression(self):
        path = "value" if self.about == "value" else f"opts.{self.field.alias or self.field.name}"
        return self.rule.format(path)

    def holds(self, received):
        """Python's own verdict on what the body received. It shares no code with Penchant."""
        value = received[self.about]
        if isinstance(value, dict):  # ``guard`` passes on a mapping that it was given.
            value = SimpleNamespace(**value).__dict__.get(self.field.alias or self.field.name)
        try:
            return eval(self.rule.format("x"), {"x": value}) is True
        except (AttributeError, TypeError):
            return False


@st.composite
def cases(draw):
    top, field = draw(parts("value")), draw(parts("size", may_alias=True))
    about = draw(st.sampled_from(["value", "opts"]))
    ruled = top if about == "value" else field

    def sent(part):
        return st.sampled_from([*TYPES[part.type][2], None])

    names = st.sampled_from([field.alias or field.name] * 3 + [field.name])
    options = st.dictionaries(names, sent(field), max_size=2)
    call = st.fixed_dictionaries({}, optional={"value": sent(top), "opts": options})
    plain = {"value": TYPES[top.type][2][0], "opts": {field.alias or field.name: TYPES[field.type][2][0]}}
    varied = [
        plain | own if draw(st.booleans()) else own for own in draw(st.lists(call, min_size=4, max_size=4))
    ]
    left_out = {name: value for name, value in plain.items() if name != about}
    preset = draw(st.sampled_from([*TYPES[field.type][1], ABSENT]))
    rule = draw(st.sampled_from(TYPES[ruled.type][3]))
    return Case(top, field, draw(st.booleans()), preset, about, rule, [*varied, left_out, plain])
