from tests.support.gemini import call


async def test_the_time_is_told_for_a_zone_a_city_or_the_user(world, me):
    async def ask(**arguments):
        return await me.use(call("get_current_datetime", **arguments))

    assert (await ask(timezone="Asia/Kolkata"))["output"]["datetime"].endswith("+05:30")
    assert (await ask(timezone="Asia/Osaka"))["output"]["timezone"] == "Asia/Tokyo"
    assert (await ask())["output"]["timezone"] == "Europe/Berlin"
    assert "no place" in (await ask(timezone="../Atlantis"))["error"]
    await world.start(DEFAULT_TIMEZONE=None)
    assert "time zone is unknown" in (await ask())["error"]
