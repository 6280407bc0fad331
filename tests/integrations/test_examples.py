import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
BOOKED = "Booked economy to Lisbon for at most 400."


@pytest.mark.parametrize("name", ["plain_functions", "langchain_agent", "openai_agent", "pydantic_agent"])
def test_an_example_books_what_the_user_prefers(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert f"{BOOKED}\n\n[Penchant] This call ran with other arguments" in capsys.readouterr().out


def test_the_mcp_example_asks_and_then_books():
    run = subprocess.run(
        [sys.executable, EXAMPLES / "mcp_proxy.py"], capture_output=True, text=True, timeout=300
    )
    assert run.stdout.startswith(f"For cabin, would you like business or economy?\n{BOOKED}"), run.stderr
