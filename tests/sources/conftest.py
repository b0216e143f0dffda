import pytest
from website import Website

from context_agent.sources.reading import read_source


@pytest.fixture
def site():
    with Website() as site:
        yield site


@pytest.fixture
def other_site():
    with Website() as site:
        yield site


@pytest.fixture
def read_file(tmp_path):
    async def read(name, data):
        (tmp_path / name).write_bytes(data)
        return await read_source(str(tmp_path / name))

    return read
