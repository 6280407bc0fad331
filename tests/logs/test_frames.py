"""Data frames, Parquet and xlsx give what the same table gives as CSV."""

import numpy as np
import pandas as pd
import pytest

from penchant import Engine, InvalidInput
from tests.llm_adapters.travel import TOOLS

CSV = """user,session,at,tool,to,date,cabin,red_eye,passengers,max_price,context.purpose
ana,1,2026-03-02 09:30:00,book_flight,Rome,2026-04-01,economy,True,2,399.5,work
ana,,2026-03-14 00:00:00,book_flight,"Oslo, Norway",,,,,,
007x,3,2026-03-15 18:00:00,book_flight,NA,2026-05-01,first,False,1,1250,
"""


def imported(log):
    engine = Engine(TOOLS)
    report = engine.import_log(log)
    return report, engine.export("ana"), engine.export("007x")


@pytest.fixture
def frame(tmp_path):
    (tmp_path / "log.csv").write_text(CSV)
    dates = {"parse_dates": ["at", "date"], "keep_default_na": False, "na_values": [""]}
    return pd.read_csv(tmp_path / "log.csv", **dates)


def test_every_form_of_a_table_with_blank_cells_gives_the_same_records(frame, tmp_path):
    expected = imported(tmp_path / "log.csv")
    assert expected[1][1]["arguments"] == {"to": "Oslo, Norway"} and expected[0].added == 3
    frame.to_parquet(tmp_path / "log.parquet")
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"Notes": ["Spring bookings"]}).to_excel(book, sheet_name="About")
        frame[:1].to_excel(book, sheet_name="Early", index=False, startrow=2)
        frame[1:].to_excel(book, sheet_name="Late")
    forms = [frame, frame.convert_dtypes(), frame.set_index("user"), *tmp_path.glob("log.[px]*")]
    assert len(forms) == 5
    for form in forms:
        assert imported(form) == expected


def test_a_frames_records_may_hold_nan(frame):
    rows = frame.drop(columns="date").to_dict("records")
    assert imported(rows)[1][1]["arguments"].get("cabin") is None


def test_objects_and_arrays_survive_parquet(tmp_path):
    arguments = [{"to": "Rome", "passengers": 2}, {"to": "Oslo", "via": np.array(["Riga", "Bern"])}]
    frame = pd.DataFrame({"user": "ana", "tool": "book_flight", "arguments": arguments})
    frame.to_parquet(tmp_path / "log.parquet")
    for log in (frame, tmp_path / "log.parquet"):
        stored = [record["arguments"] for record in imported(log)[1]]
        assert stored == [{"to": "Rome", "passengers": 2}, {"to": "Oslo", "via": ["Riga", "Bern"]}]


def test_a_table_that_is_no_log_or_is_damaged_is_refused(frame, tmp_path):
    frame.drop(columns="user").to_excel(tmp_path / "log.xlsx")
    with pytest.raises(InvalidInput, match="'user' is missing"):
        imported(tmp_path / "log.xlsx")
    frame.to_parquet(tmp_path / "log.parquet")
    for path in tmp_path.glob("log.[px]*"):
        path.write_bytes(path.read_bytes()[:-30])
        with pytest.raises(InvalidInput, match="damaged"):
            imported(path)
    with pytest.raises(InvalidInput, match="line 3"):
        imported(frame.assign(user=["ana", None, "bo"]))
