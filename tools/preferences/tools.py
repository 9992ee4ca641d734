"""The tool that changes a user's settings."""

from typing import Literal

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.spaces import in_space
from tools.kit.tool import tool
from tools.places.choice import choose_place

from .saving import NewSettings, SavedSettings, at_home, in_zone, save_home, save_settings
from .trips import go_away


@tool(example=N_("I have moved to Chicago, and I prefer Fahrenheit."), words=("home", "space"))
async def update_settings(
    ctx: Context,
    timezone: str = "",
    home: str = "",
    units: Literal["metric", "imperial"] | None = None,
    share_busy: bool | None = None,
    until: str = "",
    space: str = "",
) -> ToolResult[SavedSettings]:
    """Set time zone, home or units.

    Args:
        timezone: City or IANA zone.
        home: Their town. Sets the time zone too.
        share_busy: Let their groups count their private calendar when finding a time.
        until: For a trip, its last day. The timezone or home given then lasts only that long.
        space: A group, to set its home.
    """
    ctx = ctx.with_words(timezone.rpartition("/")[2])  # Whoever says "Tokyo" has named Asia/Tokyo.
    if space and in_space(ctx, space).space != ctx.user.id:
        if not home or timezone or units or share_busy is not None:
            raise ToolError("A group has only a home. For the user's own settings, omit space.")
        return await save_home(in_space(ctx, space), await choose_place(ctx, home))
    if until:
        if not (home or timezone) or units or share_busy is not None:
            raise ToolError("With until, give only the town of the trip, as home.")
        return await go_away(ctx, home or timezone, until)
    settings = NewSettings()
    if share_busy is not None:
        settings["share_busy"] = share_busy
    if units:
        settings["units"] = units
    if home:
        settings |= at_home(await choose_place(ctx, home))
    if timezone:
        settings |= await in_zone(ctx, timezone)
    if not settings:
        raise ToolError("Give at least one setting. The user changes the language and the rest in /settings.")
    return await save_settings(ctx, **settings)
