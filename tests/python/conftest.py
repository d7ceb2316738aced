import importlib.util

import pytest

HAS_TRITON = importlib.util.find_spec("triton") is not None

collect_ignore = [] if HAS_TRITON else ["test_triton.py", "test_record.py"]


def pytest_report_header(config: pytest.Config) -> list[str]:
    return [] if HAS_TRITON else ["SKIPPED: the tests of from_triton and record, as Triton runs only on Linux"]
