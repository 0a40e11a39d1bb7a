from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from offline.export import spilling
from offline.export.spilling import spilled


@dataclass(frozen=True)
class Part:
    small: np.ndarray
    large: np.ndarray
    inner: "Part | None" = None


@pytest.fixture
def part(monkeypatch, tmp_path):
    monkeypatch.setattr(spilling, "FEWEST_BYTES", 100)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return Part(np.arange(3), np.arange(60.0).reshape(3, 20).T, Part(np.arange(0), np.arange(200) % 3 == 0))


def test_large_arrays_are_mapped_with_their_values_and_leave_no_file(part, tmp_path):
    moved = spilled(part)
    assert moved.small is part.small
    for new, old in [(moved.large, part.large), (moved.inner.large, part.inner.large)]:
        np.testing.assert_array_equal(new, old, strict=True)
        assert isinstance(new.base, np.memmap)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_with_a_full_disk_they_stay_in_memory(part, monkeypatch):
    monkeypatch.setattr(spilling, "TemporaryFile", lambda: Path("/dev/full").open("r+b"))  # noqa: SIM115
    assert spilled(part).large is part.large
