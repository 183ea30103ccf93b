import shutil
from functools import cache

import pytest
from support.team import Crew


@pytest.fixture(scope="session")
def founded_on_sqlite(tmp_path_factory):
    return cache(lambda: Crew(tmp_path_factory.mktemp("crew")).found())


@pytest.fixture
def crew(tmp_path, store, founded_on_sqlite):
    """An estate at r1 whose changes need one approval."""
    if store == "postgres":
        return Crew(tmp_path).found()
    return Crew(shutil.copytree(founded_on_sqlite().home, tmp_path / "crew"))
