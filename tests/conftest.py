import os
import tempfile

import pytest
from hub_server import Hub
from hypothesis import settings

# The Hub client reads these on import. With them, no test or subprocess can reach another host.
HUB = Hub()
HUB_HOME = tempfile.TemporaryDirectory()
os.environ.pop("HF_HUB_OFFLINE", None)
os.environ |= {
    "HF_ENDPOINT": HUB.url,
    "HF_HOME": HUB_HOME.name,
    "HF_TOKEN": "hf_test",
    "HF_HUB_DISABLE_XET": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
}

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture
def hub():
    """The loopback Hub, empty. The client's cache lasts, so give each test's repo its own name."""
    HUB.repos.clear()
    HUB.requests.clear()
    yield HUB
    HUB.status = None
