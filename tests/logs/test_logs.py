import csv
import gzip
import io
import json
from dataclasses import replace
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.errors import InvalidInput
from penchant.evidence import Source, to_dict
from penchant.logs import tables
from penchant.logs.reading import read_log
from penchant.tools import load_tools
from tests.stores.places import EVERY_KIND

ARGUMENTS = {
    "to": {"type": "string"},
    "cabin": {"enum": ["economy", "business"]},
    "max_price": {"type": "number"},
    "bags": {"type": "integer"},
    "flexible": {"type": "boolean"},
    "extras": {"type": "array", "items": {"enum": ["meal", "wifi"]}},
    "depart": {"type": "string", "format": "date"},
    "seat": {"properties": {"row": {"type": "integer"}}},
}
TOOLS = load_tools([{"name": "book_flight", "parameters": {"properties": ARGUMENTS}}])
FIRST = {"to": "São Paulo", "cabin": "economy", "max_price": 1399.5, "flexible": True}
SECOND = {"to": "007", "bags": 2, "extras": ["meal", "wifi"], "seat": {"row": 7}}
ROWS = [
    {"user": "zoë", "session": "t1", "at": "2026-02-01T09:30:00Z", "tool": "book_flight", "arguments": FIRST},
    {"user": 7, "session": None, "at": "2026-02-13T00:00:00Z", "tool": "book_flight", "arguments": SECOND},
]
ROW = json.dumps(ROWS[0])


def table(rows):
    writer = csv.DictWriter(out := io.StringIO(), list(ROWS[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


AS_TEXT = [{**row, "arguments": json.dumps(row["arguments"])} for row in ROWS]
FORMS = {
    "lines": "\n\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS),
    "array": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "fenced": f"```json\n// Exported\n{json.dumps(ROWS)}\n```",
    "wrapped": json.dumps({"records": AS_TEXT}),
    "json column": table(AS_TEXT),
    "pandas": table(ROWS),
    "spreadsheet": """sep=;
Bookings, spring;;;
;;;
User ID;SESSION;Timestamp;Tool;To;Cabin;Max Price;Bags;Flexible;Extras;seat.row;
zoë;t1;01.02.2026 09:30;Book_Flight;São Paulo;ECONOMY;1.399,50 €;;TRUE;;;
;;;;;;;;;;;
7;;13.02.2026;BOOK_FLIGHT; 007 ;;NULL;2,0;;Meal, WiFi;7;
""",
    "tabs": """\tuser\tsession\tat\ttool\tto\tcabin\tmax_price\tbags\tflexible\textras\targuments.seat.row
0\tzoë\tt1\t1769938200\tbook_flight\tSão Paulo\teconomy\t1,399.50\t\tyes\t\t
1\t7\t\t2/13/26 12:00 AM\tbook_flight\t007\t\t\t2.0\t\t["meal", "wifi"]\t7
""",
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_log(tmp_path / "log", TOOLS, **options))

    return read


def test_a_clean_log():
    first, second = read_log(ROWS, TOOLS)
    assert (first.user, first.session, first.arguments, first.source) == ("zoë", "t1", FIRST, Source.USER)
    assert (second.user, second.session, second.at.isoformat()) == ("7", None, "2026-02-13T00:00:00+00:00")
    assert first.id == "cf1d3ed496435420d67f52a6", "a new way to make ids would import old files twice"


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_records_and_ids(read, form):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"):
        for newline, pack in (("\n", bytes), ("\r\n", gzip.compress), ("\r", bytes)):
            assert read(pack(FORMS[form].replace("\n", newline).encode(encoding))) == list(read_log(ROWS))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("place", ["€400", "Петропавловск-Камчатский", "東京国際空港第一ターミナル"])
def test_any_script_without_a_byte_order_mark(read, place, encoding):
    text = "user,tool,to\n" + f"{place},book_flight,{place}\n" * 50
    assert {(call.user, call.arguments["to"]) for call in read(text.encode(encoding))} == {(place, place)}


def test_windows_text_far_into_a_file(read):
    text = (ROW + "\n") * 2000 + FORMS["lines"]
    assert read(text.encode("cp1252"))[-2].user == "zoë"


@given(block=st.integers(24, 200), form=st.sampled_from(sorted(FORMS)))
def test_blocks_may_end_anywhere(read, block, form):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "_BLOCK", block)
        assert read(FORMS[form]) == list(read_log(ROWS))


def test_repeated_rows_are_kept_and_a_longer_file_keeps_its_ids():
    twice, thrice = ([record.id for record in read_log([ROWS[1]] * n)] for n in (2, 3))
    assert (len(set(thrice)), thrice[:2]) == (3, twice)


def test_rows_without_a_time_keep_their_order_and_ids():
    rows = [{"user": "ana", "tool": "t", "arguments": {"n": n}} for n in range(3)]
    once, again = list(read_log(rows)), list(read_log(rows))
    assert once[0].at < once[1].at < once[2].at
    assert [record.id for record in once] == [record.id for record in again]


def test_optional_fields_and_what_the_schema_lacks(read):
    one, two = read(
        "id,user,at,tool,source,context.purpose,cabin,bags,pet\n"
        "a,ana,2026-01-01,book_flight,Corrected,work,first,many,cat\n"
        "b,ana,2026-01-01,book_boat,,,,2,\n"
    )
    assert (one.id, one.source, one.context) == ("a", Source.CORRECTED, {"purpose": "work"})
    assert one.arguments == {"cabin": "first", "bags": "many", "pet": "cat"}
    assert (two.tool, two.arguments) == ("book_boat", {"bags": 2})


def test_other_column_names(read):
    text = "Customer,When,Action,Class\nana,2026-01-01,book_flight,Business\n"
    columns = {"user": "customer", "at": "when", "tool": "action", "cabin": "class"}
    (record,) = read(text, columns=columns)
    assert (record.user, record.at.year, record.arguments) == ("ana", 2026, {"cabin": "business"})
    with pytest.raises(InvalidInput, match=r"line 1: 'user' is missing.*'Customer'.*--column"):
        read(text)
    with pytest.raises(InvalidInput, match="Did you mean 'Customer'"):
        read(text, columns=columns | {"user": "custmer"})
    with pytest.raises(InvalidInput, match=r"'at' is missing.*at=When"):
        read(text, columns={"user": "customer", "tool": "action"})


def test_only_a_row_s_own_tool_can_claim_a_column_that_looks_like_its_time(tmp_path):
    def read(rows, **options):
        (tmp_path / "log").write_text("user,date,tool\n" + rows)
        return [record.arguments for record in read_log(tmp_path / "log", tools, **options)]

    hotel = {"name": "book_hotel", "parameters": {"properties": {"date": {"type": "string"}}}}
    tools = load_tools([hotel, {"name": "book_flight", "parameters": {"properties": ARGUMENTS}}])
    assert read("ana,2026-01-01,book_hotel\nana,NULL,book_flight") == [{"date": "2026-01-01"}, {}]
    with pytest.raises(InvalidInput, match=r"line 3: 'at' is missing.*--column at=date"):
        read("ana,2026-01-01,book_hotel\nana,2026-01-01,book_flight")
    assert read("ana,soon,book_flight", columns={"arguments.date": "date"}) == [{"date": "soon"}]


@pytest.mark.parametrize("name", ["Seat Row", "seat_row", "seatRow", "Seat / Row", "seat[row]"])
def test_a_nested_argument_matches_in_any_spelling(read, name):
    call = {"user": "ana", "tool": "book_flight"}
    for text in (f"user,tool,{name}\nana,book_flight,7", json.dumps(call | {"arguments": {name: 7}})):
        assert read(text)[0].arguments == {"seat": {"row": 7}}


def dated(*dates):
    return "user,at,tool\n" + "".join(f"ana,{date},book_flight\n" for date in dates)


def test_day_and_month(read):
    assert read(dated("01/02/2026", "13/02/2026"))[0].at.month == 2
    assert read(dated("01/02/2026", "02/13/2026"))[0].at.month == 1
    assert read(dated("01/02/2026"), day_first=True)[0].at.month == 2
    assert read(dated("02/02/2026"))[0].at.month == 2
    with pytest.raises(InvalidInput, match=r"line 3: .*ambiguous.*day_first"):
        read(dated("02/02/2026", "01/02/2026", "03/02/2026"))
    with pytest.raises(InvalidInput, match=r"line 3: .*does not fit"):
        read(dated("13/02/2026", "02/13/2026"))


def test_cells_that_a_spreadsheet_has_respelt(read):
    text = (
        "user,tool,depart,bags,cabin\nana,book_flight,04/03/26,２,Economy.\nbo,book_flight,25/03/26,#REF!,\n"
    )
    assert [record.arguments for record in read(text)] == [
        {"depart": "2026-03-04", "bags": 2, "cabin": "economy"},
        {"depart": "2026-03-25"},
    ]


def test_a_fault_met_while_reading_ahead_is_not_lost(read):
    with pytest.raises(InvalidInput, match="line 3: the row has 4 cells"):
        read("user,tool,depart\nana,book_flight,04/03/26\nana,book_flight,soon,extra\n")


def test_decimals_and_thousands(read):
    def prices(*cells, separator=";"):
        rows = [("user", "tool", "max_price"), *(("ana", "book_flight", f'"{cell}"') for cell in cells)]
        return [record.arguments["max_price"] for record in read("\n".join(map(separator.join, rows)))]

    assert prices("1.234", "12,5") == [1234, 12.5]
    assert prices("12,5", "1,234") == [12.5, 1.234]
    assert prices("1,234", "0.5", "1 000", "-1e3", "0,125") == [1234, 0.5, 1000, -1000, 0.125]
    assert prices("1.234", separator=",") == [1.234]
    with pytest.raises(InvalidInput, match=r"line 2: .*ambiguous"):
        prices("1,234")


HEADER = "user,at,tool,arguments\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{ROW}\n\n{ROW[:-9]}\n{ROW}", "line 3: not valid JSON"),
        (f"{ROW}\n{ROW[:-1]}\n{ROW}", "line 2: not valid JSON"),
        (f"{ROW}\n7", "line 2: a record must be an object"),
        (f"[\n{ROW},\n{ROW}", "line 3: .*incomplete"),
        (f"[\n{ROW},\n{ROW.replace('1399.5', 'NaN')}]", "line 3: .*finite"),
        (ROW.replace("2026-02-01", "2026-02-30"), "line 1: at is '2026-02-30"),
        (ROW.replace('"t1"', "[]"), "session must be"),
        ('{"user": "ana", "tool": "t"}', "'arguments' is missing"),
        (ROW.replace("true", "[" * 40 + "]" * 40), "nested"),
        (ROW.replace("true", "[" * 99_999), "nested"),
        (ROW.replace("true", "9" * 9999), "digits"),
        (ROW.replace("economy", "x" * 20_000_000), "limit"),
        (gzip.compress(b"\n" * 50_000_000, 1), "limit"),
        (gzip.compress(ROW.encode() * 99)[:-20], "incomplete gzip"),
        (HEADER + 'ana,2026-01-01,t,"{\n}"\n,2026-01-01,t,{}', "line 4: The user"),
        ("[]" * 200_000, "limit"),
        (HEADER + ('"' + "x" * 9999 + '\n",') * 900, "line 2: .*limit"),
        (HEADER + "ana,,t,{}", "line 2: at is ''"),
        (HEADER + "ana,2026-01-01,t,{oops}", "line 2: arguments is not valid JSON"),
        (HEADER + "ana,2026-01-01,t,[1]", "line 2: arguments must be a mapping"),
        (HEADER + "ana,2026-01-01,t,{},x", "line 2: the row has 5 cells"),
        (HEADER + "ana,2026-01-01,t", "line 2: the row has 3 cells"),
        (HEADER + 'ana,2026-01-01,t,"{}\nbo,2026-01-01,t,{}', "line 2: not valid CSV"),
        ("user,tool,bags\nana,book_flight,NaN", "line 2: .*finite"),
        ("user,tool,to,to\n", "two columns"),
        ("Dear diary", "not JSON, nor CSV"),
        (bytes(range(256)), "not a text file"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_bad_row_is_named_by_its_line(read, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


@given(
    form=st.sampled_from(sorted(FORMS)),
    at=st.integers(0, 400),
    cut=st.integers(0, 9),
    junk=st.binary(max_size=3),
)
def test_a_mangled_file_gives_records_or_a_typed_error(read, form, at, cut, junk):
    sound = FORMS[form].encode()
    try:
        records = read(sound[:at] + junk + sound[at + cut :])
    except InvalidInput as error:
        assert "log" in str(error)
    else:
        assert list(read_log(records)) == records


def test_a_log_is_streamed_with_progress():
    seen = []
    endless = ({**ROWS[0], "session": n} for n in count())
    assert len(list(islice(read_log(endless, on_progress=seen.append), 2001))) == 2001
    assert seen == [1000, 2000]


def test_an_export_comes_back_as_it_was(read):
    assert read(json.dumps([to_dict(record) for record in EVERY_KIND])) == EVERY_KIND
    assert list(read_log(EVERY_KIND)) == EVERY_KIND
    naive = replace(EVERY_KIND[0], at=EVERY_KIND[0].at.replace(tzinfo=None))
    assert list(read_log([naive])) == EVERY_KIND[:1]


@pytest.mark.parametrize(
    ("index", "change"),
    [
        (0, {"format": 99}),
        (0, {"kind": "dream"}),
        (0, {"user": None}),
        (0, {"at": None}),
        (0, {"status": None}),
        (0, {"arguments": {"bags": float("inf")}}),
        (0, {"sources": {"cabin": "cat"}}),
        (0, {"allowed": {"cabin": "economy"}}),
        (1, {"reliability": 7}),
        (2, {"expression": ["x"]}),
        (2, {"expires": "soon"}),
    ],
)
def test_an_edited_export_is_checked(index, change):
    with pytest.raises(InvalidInput, match="Record 2: "):
        list(read_log([ROWS[0], to_dict(EVERY_KIND[index]) | change]))
