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
    HUB.status, HUB.failing = None, ""


@pytest.fixture(scope="session")
def tiny_data():
    from difframan.datasets.simulated import simulate

    return simulate(8, classes=3, points=100)


@pytest.fixture(scope="session")
def saved_pipeline(tiny_data, tmp_path_factory):
    """The folder of a briefly trained pipeline. Copy it before changing anything."""
    from difframan.training import FAST, train_pipeline

    folder = tmp_path_factory.mktemp("pipeline")
    train_pipeline(tiny_data, FAST.with_schedule(steps=30)).save_pretrained(folder)
    return folder


@pytest.fixture
def pipe(saved_pipeline):
    from difframan import DiffRamanPipeline

    pipeline = DiffRamanPipeline.from_pretrained(saved_pipeline)
    pipeline.set_progress_bar_config(disable=True)
    return pipeline
