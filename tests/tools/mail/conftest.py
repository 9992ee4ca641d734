import pytest

from tests.support.dovecot import PASSWORD, PROGRAM, Dovecot


@pytest.fixture
def dovecot():
    if not PROGRAM:
        pytest.skip("Dovecot is not installed")
    with Dovecot() as server:
        yield server


@pytest.fixture
async def ann(world, dovecot):
    """The owner, with a mailbox connected."""
    await world.start(WATCH_INTERVAL_SECONDS="1")
    ann = world.person()
    assert "Connected" in await ann.say(f"/connect mail {dovecot.address} ann {PASSWORD}")
    return ann
