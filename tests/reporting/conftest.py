from itertools import count

import pytest

from holoeval.reporting.site import write_site
from tests.support.browser import Reader, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def read(browser):
    """Open a site. Whatever the test then does, the page must log nothing and ask for nothing else."""
    readers = []

    def opened(site, route="", **options):
        readers.append(Reader(browser, site, **options))
        return readers[-1].open(route)

    yield opened
    for reader in readers:
        reader.page.close()
        assert reader.faults == []


@pytest.fixture
def site_of(tmp_path):
    numbers = count()
    return lambda folder: write_site(folder, tmp_path / f"site-{next(numbers)}").entry.parent
