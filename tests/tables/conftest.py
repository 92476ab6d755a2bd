import io

import pytest

from fsel.tables.loading import load


@pytest.fixture(scope="session")
def upload():
    """Makes a named file in memory, as the dashboard gets it."""

    def make(content, name="table.csv"):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        file.name = name
        return file

    return make


@pytest.fixture(scope="session")
def loaded(upload):
    """Loads text or bytes."""
    return lambda content, target=None, **options: load(upload(content), target, **options)
