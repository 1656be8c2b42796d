import pytest

from tests.support.tiny_models import open_local, save_tiny_model


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Threads that spin while they wait make small models many times slower on a busy machine."""
    pytest.importorskip("torch").set_num_threads(1)


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("llama"))


@pytest.fixture
def tiny(tiny_folder):
    return open_local(tiny_folder)
