import pytest

from app.errors import SegueError
from offline.reading.columns import EventColumns
from offline.reading.events import read_events


@pytest.fixture
def write(tmp_path):
    def write(content, name="export.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def events(write):
    return lambda content, **options: read_events(write(content), EventColumns(**options))


@pytest.fixture
def refusal(events):
    def refusal(content, **options):
        with pytest.raises(SegueError) as raised:
            events(content, **options)
        message = str(raised.value)
        assert "export.txt" in message
        assert "\n" not in message
        return message

    return refusal
