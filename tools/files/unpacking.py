"""Taking in the files of a zip or an email, each as if it had been sent by itself."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import PurePath

from tools.kit.changes import changing, earlier_run
from tools.kit.child_process import child_place, in_child
from tools.kit.commands import Upload
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File
from tools.kit.spool import spooled

from .names import claim_numbered_name, safe_name
from .parsers.archives import Unpacked, unpack_email, unpack_zip
from .saving import save_upload

MOST_NAMED = 5
UNPACK_SECONDS = 30


async def take_in_zip(ctx: Context, archive: File) -> str:
    """The zip itself is not kept."""
    unpacked = await _unpack(ctx, unpack_zip, archive)
    if not unpacked.files:
        raise ToolError(N_("There is no file in that zip that I can read."))
    return await _take_in(ctx, archive, unpacked, f"Unpacked {safe_name(archive.name)}.")


async def take_in_email(ctx: Context, email: File) -> str:
    unpacked = await _unpack(ctx, unpack_email, email)
    return await _take_in(ctx, email, unpacked, await _take_in_once(ctx, "email", email))


async def _unpack(ctx: Context, unpack: Callable[[bytes, Collection[str]], Unpacked], holder: File) -> Unpacked:
    async with child_place():
        unpacked = await in_child(unpack, holder.content, set(ctx.services.registry.of(Upload)), seconds=UNPACK_SECONDS)
        for file in unpacked.files:
            file.content = await asyncio.to_thread(spooled, file.content)
    return unpacked


async def _take_in(ctx: Context, holder: File, unpacked: Unpacked, first_note: str) -> str:
    """Take in each file. One that fails costs only itself, and is named in a receipt."""
    notes = [first_note]
    problems = []
    names = {safe_name(holder.name).casefold()}
    for index, file in enumerate(unpacked.files):
        name = safe_name(file.name)
        if name.casefold() in names:  # Two folders may each have one.
            name = claim_numbered_name(name, names)
        names.add(name.casefold())
        try:
            notes.append(await _take_in_once(ctx, str(index), File(name, file.content, replied_to=holder.replied_to)))
        except ToolError as error:
            problems.append(f"⚠️ {name}: {error.for_user()}")
    if unpacked.passed_over:
        named = ", ".join(map(safe_name, unpacked.passed_over[:MOST_NAMED]))
        if len(unpacked.passed_over) > MOST_NAMED:
            named += "…"
        problems.append(
            "⚠️ " + _("Files that I passed over: {count} ({names})", count=len(unpacked.passed_over), names=named)
        )
    output = "\n".join([*notes, *problems])
    if problems:
        async with changing(ctx, acts=False) as change:
            change.done(output, "\n".join(problems), outside=True)
    return output


async def _take_in_once(ctx: Context, part: str, file: File) -> str:
    """Hand a file to the subject that takes its kind, unless that was done before a kill."""
    ctx = replace(ctx, key=f"{ctx.key}:{part}")
    earlier = await earlier_run(ctx)
    if earlier:
        return str(earlier.result.output)
    suffix = PurePath(file.name).suffix.lower()
    handler = ctx.services.registry.of(Upload).get(suffix)
    if suffix == ".eml" or not handler:  # What an email within holds is not unpacked in its turn.
        return await save_upload(ctx, file)
    return await handler.run(ctx, file)
