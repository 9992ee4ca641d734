"""With TEST_POSTGRES_URL naming a server, each test gets a database of its own there in place of SQLite."""

import os
import secrets

import alembic  # noqa: F401  With it loaded, a bot in this process migrates without starting a child.
import pytest
from hypothesis import settings
from sqlalchemy import make_url

from bot.config import all_settings
from bot.storage import HOSTS
from memory.store.migrate import migrate
from tests.support.family import start_family
from tests.support.world import FRIEND, World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def new_postgres():
    """Makes empty databases and returns their addresses, or None if there is no server."""
    server = os.environ.get("TEST_POSTGRES_URL")
    if not server:
        yield lambda: None
        return
    import psycopg

    with psycopg.connect(server, autocommit=True) as connection:
        names = []

        def create():
            name = f"test_{secrets.token_hex(6)}"
            names.append(name)
            connection.execute(f"CREATE DATABASE {name}")
            return make_url(server).set(database=name).render_as_string(hide_password=False)

        yield create
        for name in names:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
async def world(tmp_path, monkeypatch, new_postgres):
    """The stand-ins, with no bot running yet, and none of the developer's own settings."""
    monkeypatch.chdir(tmp_path)
    for name in [*all_settings().model_fields, *HOSTS]:
        monkeypatch.delenv(name.upper(), raising=False)
    world = World(tmp_path, new_postgres())
    yield world
    await world.close()
    assert not world.gemini.mistakes
    assert not world.server.mistakes


@pytest.fixture
async def db(world):
    await migrate(world.db)
    return world.db


@pytest.fixture
async def me(world):
    """The owner, in private with a running bot."""
    await world.start()
    return world.person()


@pytest.fixture
def friend(world, me):
    return world.person(FRIEND)


@pytest.fixture
async def family(world):
    return await start_family(world)
