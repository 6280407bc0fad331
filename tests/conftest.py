import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# A developer's own model must never be reached by a test that expects none.
for variable in ("PENCHANT_LLM", "PENCHANT_LLM_API_BASE", "PENCHANT_LLM_API_KEY"):
    if variable in os.environ:
        os.environ.setdefault(variable.replace("PENCHANT_", "PENCHANT_TEST_"), os.environ.pop(variable))


def pytest_configure(config):
    """Small fits spend their time in the compiler. So it optimises less, and workers share what it made."""
    os.environ.setdefault(
        "XLA_FLAGS", "--xla_backend_optimization_level=1 --xla_cpu_use_fusion_emitters=false"
    )
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory()
        os.environ["JAX_COMPILATION_CACHE_DIR"] = folder.name
        config.add_cleanup(folder.cleanup)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The model answers one request at a time, so one worker runs all its tests."""
    for item in items:
        if item.get_closest_marker("llm"):
            item.add_marker(pytest.mark.xdist_group("llm"))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    folder = os.environ.get("PENCHANT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PENCHANT_DATA does not name the folder of public data sets")
    return Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("PENCHANT_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
