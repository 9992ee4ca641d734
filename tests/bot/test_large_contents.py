"""Large files pass through the worker's process without being held in its memory."""

import io
import random
import zipfile
from base64 import b64decode
from contextlib import aclosing

from bot.messages import Media
from bot.telegram.channel import Telegram
from tests.support.gemini import call, parts_of
from tests.support.telegram import TOKEN, refusal
from tools.kit.messages import Chat, File, Outgoing
from tools.kit.spool import spooled

LARGE = b"%PDF-1.4" + random.Random(1).randbytes(3 << 20)


async def test_a_large_download_stays_on_the_disk(world):
    file = world.person().file(LARGE)
    async with aclosing(Telegram(TOKEN, world.server.url)) as telegram:
        await telegram.bot.initialize()
        content = await telegram.download(Media(file["file_id"], "document", "application/pdf"))
    assert isinstance(content, memoryview)
    assert content == LARGE


async def test_a_large_video_reaches_the_model_whole(world, me):
    world.gemini.will("A cat.")
    await me.say(video=me.file(LARGE, duration=5, width=1, height=1, mime_type="video/mp4"), caption="What is it?")
    (blob,) = parts_of(world.gemini.asked[-1].body["contents"][-1], "inlineData")
    assert b64decode(blob["data"]) == LARGE


async def test_a_large_picture_that_is_refused_goes_whole_as_a_document(world):
    def refuse_photos(method, params):
        if method == "sendPhoto":
            raise refusal(400, "Bad Request: IMAGE_PROCESS_FAILED")

    world.telegram.interfere = refuse_photos
    me = world.person()
    async with aclosing(Telegram(TOKEN, world.server.url)) as telegram:
        await telegram.bot.initialize()
        (send,) = await telegram.parts(Chat(me.id), Outgoing(file=File("a.png", spooled(LARGE), "photo")))
        await send()
    assert me.messages[-1].file == LARGE


async def test_a_large_file_is_sent_back_and_exported_whole(world, me):
    world.gemini.will("A scan.")
    await me.upload("scan.pdf", LARGE, "application/pdf")
    await me.use(call("open_attachment", name="scan.pdf", send=True))
    assert me.messages[0].file == LARGE
    await me.say("/export")
    assert zipfile.ZipFile(io.BytesIO(me.messages[0].file)).read("files/scan.pdf") == LARGE
