"""Every test runs the built program in an empty folder of its own."""

import pytest

pytest.register_assert_rewrite("runner")

from runner import Bridle  # noqa: E402


@pytest.fixture
def bridle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Bridle()
