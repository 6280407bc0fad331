import enum
import gzip
import json
import subprocess
import sys
from functools import partial
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest
import yaml
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from penchant.errors import InvalidInput
from penchant.tools import load_tools

SCHEMA = {
    "type": "object",
    "properties": {
        "to": {"type": "string", "description": "Where to, São Paulo say."},
        "cabin": {"type": ["string", "null"], "enum": ["economy", "business", None]},
    },
    "required": ["to"],
}
GEMINI = {
    "type": "OBJECT",
    "properties": {
        "to": {"type": "STRING", "description": "Where to, São Paulo say.", "any_of": None},
        "cabin": {"type": "STRING", "enum": ["economy", "business"], "nullable": True},
    },
    "required": ["to"],
}
HEAD = {"name": "book", "description": "Book a flight."}
PLAIN = [{**HEAD, "input_schema": SCHEMA}]


class Declaration(BaseModel):
    name: str
    description: str
    input_schema: dict = Field(alias="inputSchema")
    annotations: dict | None = None


@pytest.mark.parametrize(
    "source",
    [
        [{"type": "function", "function": {**HEAD, "parameters": SCHEMA}}],
        [{"type": "web_search"}, {"type": "function", **HEAD, "parameters": SCHEMA, "strict": True}],
        PLAIN,
        PLAIN[0],
        iter(PLAIN),
        [{"function_declarations": [{**HEAD, "parameters": GEMINI}]}, {"google_search": {}}],
        {"tools": [{"functionDeclarations": [{**HEAD, "parametersJsonSchema": SCHEMA}]}]},
        {"jsonrpc": "2.0", "result": {"tools": [{**HEAD, "inputSchema": SCHEMA, "outputSchema": SCHEMA}]}},
        [Declaration(**HEAD, inputSchema=SCHEMA)],
        [load_tools(PLAIN)["book"]],
    ],
)
def test_every_shape_gives_the_same_tool(source):
    (tool,) = load_tools(source).values()
    assert (tool.name, tool.description, tool.schema) == ("book", "Book a flight.", SCHEMA)


def test_annotations_and_tools_without_arguments():
    tool = load_tools([{"name": "wipe", "annotations": {"destructiveHint": True}}])["wipe"]
    assert (tool.annotations, tool.arguments) == ({"destructiveHint": True}, {})


class Seat(enum.Enum):
    AISLE = "aisle"
    WINDOW = "window"


class Extras(BaseModel):
    meal: bool = False


def book(
    to: str,
    /,
    cabin: "Literal['economy', 'business'] | None" = None,
    *,
    seat: Annotated[Seat, "Where to sit."] = Seat.AISLE,
    passengers: int = Field(1, ge=1, le=4),
    extras: Extras | None = None,
    schema=None,
):
    pass


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    to (str): The city\n        to fly to.",
        "Parameters\n----------\nto : str\n    The city to fly to.",
        ":param to: The city to fly to.",
    ],
)
def test_a_typed_function(section, monkeypatch):
    monkeypatch.setattr(book, "__doc__", f"Book a flight.\n\n{section}\n")
    tool = load_tools([book])["book"]
    assert tool.description == "Book a flight."
    assert {path: argument.domain.values for path, argument in tool.arguments.items()} == {
        "to": None,
        "cabin": ("economy", "business"),
        "seat": ("aisle", "window"),
        "passengers": (1, 2, 3, 4),
        "extras.meal": (False, True),
        "schema": None,
    }
    assert tool.schema["required"] == ["to"]
    assert tool.arguments["to"].description == "The city to fly to."
    assert tool.arguments["seat"].description == "Where to sit."
    assert tool.arguments["seat"].schema["default"] == "aisle"
    assert not Draft202012Validator(tool.schema).is_valid({"to": "Rome", "colour": "red"})


def test_methods_partials_and_types_that_json_lacks():
    class Agent:
        async def pay(self, amount: float, ledger: "Ledger", agent: type(sys), **more):  # noqa: F821
            pass

    with pytest.warns(UserWarning, match="allows any value"):
        tool = load_tools([partial(Agent().pay, amount=1.0)])["pay"]
    assert tool.schema["properties"] == {"ledger": {}, "agent": {}}
    assert tool.schema["additionalProperties"] is True


def test_a_typed_dict():
    class Place(TypedDict):
        city: str
        seat: NotRequired[Seat]

    def visit(place: Place, others: list[Place] | None = None):
        pass

    arguments = load_tools([visit])["visit"].arguments
    required = {path: argument.required for path, argument in arguments.items()}
    assert required == {"place.city": True, "place.seat": False, "others": False}


def test_a_recursive_pydantic_model():
    class Trip(BaseModel):
        """Plan a trip."""

        seat: Seat = Field(description="Where to sit.")
        onward: "Trip | None" = None

    tool = load_tools([Trip])["Trip"]
    assert (tool.description, list(tool.arguments)) == ("Plan a trip.", ["seat", "onward"])
    assert (tool.arguments["seat"].required, tool.arguments["onward"].domain.type) == (True, "opaque")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "not None"),
        (["book"], "not 'book'"),
        ([{"description": "Book."}], "number 1 needs a name"),
        (PLAIN * 2, "Two tools"),
        ([lambda to: None], "lambda"),
        ([{"name": "book", "params": SCHEMA}], "Did you mean 'parameters'"),
        (
            [{"name": "book", "parameters": SCHEMA["properties"] | {"cabin": {"type": "string"}}}],
            "under 'prop",
        ),
        (json.dumps(PLAIN), "json.loads"),
        ("missing.json", "No such file"),
        (({"name": f"t{n}"} for n in range(10**9)), "limit"),
    ],
)
def test_what_is_not_a_list_of_tools(source, message):
    with pytest.raises(InvalidInput, match=message):
        load_tools(source)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [json.dumps(PLAIN, indent=1, ensure_ascii=False), yaml.safe_dump(PLAIN, allow_unicode=True)],
    ids="jy",
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_files_as_people_save_them(tmp_path, text, encoding, pack):
    (tmp_path / "tools").write_bytes(pack(text.replace("\n", "\r\n").encode(encoding)))
    assert load_tools(tmp_path / "tools")["book"].schema == SCHEMA


def test_json_with_comments_in_a_fence(tmp_path):
    text = '```json\n// Tools\n[{"name": "a", /* why */ "description": "See http://x,]",},]\n```\n'
    (tmp_path / "tools.json").write_text(text)
    assert load_tools(tmp_path / "tools.json")["a"].description == "See http://x,]"


def test_yaml_means_what_it_says(tmp_path):
    (tmp_path / "tools.yaml").write_text(
        """
- name: set
  parameters:
    properties:
      on: &switch {enum: [yes, no, off, NO, 10:30, 2026-03-01, 007]}
      off: {<<: *switch, description: Again}
      stars: {type: string, enum: [1, 2.50, true, any], default: 1}
      quiet: {type: boolean, default: no, nullable: yes}
      price: {type: [number, null], maximum: 1e3}
    required: [on]
"""
    )
    schema = load_tools(tmp_path / "tools.yaml")["set"].schema
    words = ["yes", "no", "off", "NO", "10:30", "2026-03-01", "007"]
    assert schema["required"] == ["on"]
    assert schema["properties"] == {
        "on": {"enum": words},
        "off": {"enum": words, "description": "Again"},
        "stars": {"type": "string", "enum": ["1", "2.50", "true", "any"], "default": "1"},
        "quiet": {"type": ["boolean", "null"], "default": False},
        "price": {"type": ["number", "null"], "maximum": 1000},
    }


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.json", b" \n", "empty"),
        ("t.json", b'[\n{"name": "a"}\n{"name": "b"}]', "line 3: not valid JSON"),
        ("t.json", b"[" * 100_000, "nested"),
        ("t.json", b'[{"name": "a", "parameters": {"maximum": NaN}}]', "t.json: .*finite"),
        ("t.json.gz", gzip.compress(b" " * 30_000_000, 1), "limit"),
        ("t.json.gz", gzip.compress(b"[]" * 999)[:-9], "incomplete gzip"),
        ("t.xlsx", b"PK\x03\x04", "not a text file"),
        ("t.yaml", b"- name: a\n b: [", "line 2 is not valid YAML"),
        ("t.yaml", b"- !!python/name:os.getcwd", "not valid YAML"),
        ("t.yaml", LAUGHS.encode(), "aliases expanded"),
        ("t.yaml", b"&a [*a]", "aliases expanded"),
        ("t.yaml", b"a: " + b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidInput, match=message):
        load_tools(tmp_path / name)


def test_plain_definitions_load_no_heavy_library():
    script = f"""
import sys
from penchant.tools import load_tools
load_tools({PLAIN!r})
assert not {{"jsonschema", "pydantic", "yaml"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_public_tool_loads_as_standard_json_schema(data):
    lines = (data / "schemas/bfcl/live_simple.jsonl").read_text().splitlines()
    sources = [data / "schemas/mcp/github_tools.json", data / "schemas/sgd_tools.json"]
    sources += [json.loads(line)["function"] for line in lines]
    tools = [tool for source in sources for tool in load_tools(source).values()]
    assert len(tools) == 117 + 26 + 258
    for tool in tools:
        Draft202012Validator.check_schema(tool.schema)
        assert {a.keys[0] for a in tool.arguments.values()} >= set(tool.schema.get("properties", ()))


@pytest.mark.parametrize(
    ("module", "maker", "integration"),
    [
        ("langchain_core.tools", "tool", "langchain"),
        ("agents", "function_tool", "openai_agents"),
        ("pydantic_ai", "Tool", "pydantic_ai"),
    ],
)
def test_a_frameworks_own_tool_points_to_its_integration(module, maker, integration):
    def pay(amount: float):
        """Pay."""

    wrapped = getattr(pytest.importorskip(module), maker)(pay)
    with pytest.raises(InvalidInput, match=rf"definitions\(tools\).*integrations\.{integration}"):
        load_tools([wrapped])
