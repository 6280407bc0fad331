"""The manual's examples run, print what they show, and link to what exists."""

import os
import re
import socket
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path
from urllib.parse import unquote

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^([ \t]*)(`{3,})(\w*)[^\n]*\n(.*?)^\1\2[ \t]*$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(<?([^)\s>]+)|^\[[^\]]+\]: +(\S+)|(?:src|href)=\"([^\"]+)", re.MULTILINE)


def blocks(page, language):
    """Each fenced block, with the number of lines before its first."""
    text = page.read_text("utf-8")
    found = (match for match in FENCE.finditer(text) if match[3] == language)
    return [(text.count("\n", 0, match.start(4)), textwrap.dedent(match[4])) for match in found]


def commands(page):
    """Each ``$ penchant`` or ``$ export`` line of the console blocks, with the output shown for it."""
    for _, block in blocks(page, "console"):
        for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
            command, *shown = entry.splitlines()
            if command.startswith(("penchant ", "export ")):
                yield command, shown


def pages(chosen):
    return pytest.mark.parametrize("page", list(chosen), ids=lambda page: page.name)


def run(command, folder, **options):
    """With none of the developer's own settings, so with no model."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PENCHANT_")}
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    environment |= {"PATH": path, "MPLBACKEND": "Agg", "PYTHONUTF8": "1", "COLUMNS": "400", "NO_COLOR": "1"}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=600, **options
    )


def missing(shown, printed):
    """The first line shown that is not printed in its turn. ``...`` is any text, and spacing is free."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown:
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        if pattern.strip(".*") and not any(re.fullmatch(pattern, candidate) for candidate in lines):
            return line
    return None


def test_shown_output_must_match_in_order():
    assert missing(["a ... d", "", "...", "e"], "x\na  b c d\ne") is None
    assert missing(["e", "a ..."], "a b\ne") == "a ..."


@pages(page for page in PAGES if blocks(page, "python"))
def test_python_examples(page, tmp_path):
    lines = []
    for start, code in blocks(page, "python"):  # A traceback then names the page's own line numbers.
        lines += [""] * (start - len(lines)) + code.splitlines()
    script, folder = tmp_path / f"{page.stem}_md.py", tmp_path / "empty"
    script.write_text("\n".join(lines), "utf-8")
    folder.mkdir()
    done = run([sys.executable, script], folder, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr


@pages(page for page in (ROOT / "README.md", ROOT / "docs/cli.md") if any(commands(page)))
def test_console_examples(page, tmp_path):
    exports = ""
    for command, shown in commands(page):
        if command.startswith("export "):
            exports += command + "\n"
            continue
        done = run(["bash", "-o", "pipefail", "-c", exports + command], tmp_path, stdin=subprocess.DEVNULL)
        stated = re.search(r"# exits (\d+)$", command)
        assert done.returncode == (int(stated[1]) if stated else 0), f"{command}\n{done.stderr}"
        assert missing(shown, done.stderr + done.stdout) is None, f"{command}\n{done.stdout}"


def test_the_serving_page(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    script = "".join(code for _, code in blocks(ROOT / "docs/serving.md", "bash")).replace("8000", port)
    done = run(
        ["bash", "-e", "-c", f"trap 'kill $! || true' EXIT\n{script}"], tmp_path, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"cabin": "economy"' in done.stdout and '"max_price": 400' in done.stdout


def anchors(page):
    headings = re.findall(r"^#+ +(.+)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages(PAGES)
def test_relative_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`|\$\$.*?\$\$", "", FENCE.sub("", page.read_text("utf-8")), flags=re.DOTALL)
    for link in map("".join, LINK.findall(prose)):
        if not re.match(r"\w+:", link):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not (anchor and target.suffix == ".md") or anchor in anchors(target), link
