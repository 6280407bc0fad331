"""The package works where users get it: from a wheel or a git URL, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Where the build backend is installed already, pip needs no network.
PIP_FLAGS = ["--quiet", "--no-deps", *(["--no-build-isolation"] if find_spec("hatchling") else [])]


def run(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PENCHANT_", "PYTHONPATH"))}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed afresh, so that the test sees changes that are not in git yet."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__", ".DS_Store"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run("git", *settings, *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", *PIP_FLAGS, repository, cwd=folder)
    [built] = folder.glob("*.whl")
    return built


def test_the_wheel_holds_every_file_of_the_package(repository, wheel):
    source = repository / "src"
    files = {path.relative_to(source).as_posix() for path in source.glob("penchant/**/*") if path.is_file()}
    assert {Path(name).suffix for name in files} >= {".py", ".json", ".toml", ".typed"}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo(origin, repository, wheel, tmp_path):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    # This lends the dependencies but not the checkout, since Python reads no .pth file in a lent folder.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "lent.pth").write_text("\n".join({sysconfig.get_path(k) for k in ("purelib", "platlib")}))
    python, target = home / "bin/python", wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    run(
        python, "-m", "pip", "install", *PIP_FLAGS, "--ignore-installed", "--no-compile", target, cwd=tmp_path
    )

    found = run(
        python, "-c", "from importlib.util import find_spec as f; print(f('penchant').origin)", cwd=home
    )
    assert Path(found.strip()).is_relative_to(packages)
    demo = json.loads(run(home / "bin/penchant", "demo", "--json", cwd=tmp_path))
    assert {belief["state"] for belief in demo["profile"]["beliefs"]} >= {"established", "revised"}
