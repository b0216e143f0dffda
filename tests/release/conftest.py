import pytest
from release import scenario, snapshot


@pytest.fixture
def recorded(cli, server, tmp_path):
    """Puts the release's folder and store in place, and gives what the release said of them."""
    scenario.prepare(server)
    return snapshot.restore(tmp_path, server.url)
