import json
import subprocess
import sys

import pytest

from bot.config import StartError
from bot.models import chain
from bot.models.base import ModelError, Prompt, Trouble, Turn
from bot.models.local.functiongemma import TRIGGER
from bot.models.providers import Providers
from memory.ledger import Ledger
from tests.support.documents import pdf
from tests.support.gemini import KEY, call, failure
from tests.support.local import LocalServer, native, text
from tests.support.server import Status
from tests.support.terminal import Screen
from tests.support.world import until

RAW = "<start_function_call>call:remember{fact:<escape>I row: {often}, far<escape>}<end_function_call>"


@pytest.fixture
def local(world, monkeypatch):
    monkeypatch.setattr(chain, "BUSY_PAUSES", (0.01,))
    server = LocalServer(world.server)
    world.env |= server.env
    yield server
    assert not server.mistakes


def model_of(world):
    return Providers(world.settings).models(Ledger(world.db))[0]


async def test_a_local_model_uses_tools_and_history_with_its_key(world, local):
    local.key = "local-secret"
    await world.start(LOCAL_MODEL_KEY=local.key)
    me = world.person()
    local.will(native("get_stock_price", '{"symbol": "ACME"}'), "<think>Hm.</think>It is\u2028110.", "Yes.")
    assert "110." in await me.say("How is ACME?")
    assert "Hm" not in me.text
    assert local.results()[0]["output"]["price"] == 110
    await me.say("/remember I row")
    assert await me.say("Sure?") == "Yes."
    *earlier, last = local.asked[-1]["messages"]
    assert "110." in earlier[-1]["content"]
    assert "Shown in the chat" in last["content"][0]["text"]
    assert last["content"][-1]["text"] == "Sure?"
    assert "local:small: requests 3, tokens 231" in await me.say("/usage")


async def test_functiongemma_gets_its_trigger_eight_tools_and_a_second_try(world, local):
    await world.start(CHAT_MODELS="local:functiongemma:270m")
    me = world.person()
    local.will(text(RAW[:60], "length"), RAW, "Kept.", "Sunny.", "Mild.")
    assert await me.say("Remember that I row") == "Kept.\n\n🧠 I row: {often}, far"
    assert "error" in local.results()[0]
    assert local.asked[0]["messages"][0]["content"] == TRIGGER
    assert len(local.tools()) == 8
    assert local.tools(0) == local.tools(2)
    assert local.tools()[0] == "remember"
    await me.say("What is the weather?")
    await me.say("Porto")
    assert local.tools(3)[0] == "get_weather"
    assert "get_weather" in local.tools(4)


@pytest.mark.parametrize("refusal", [None, Status(400, {"error": "library/gemma3 does not support tools"})])
async def test_a_template_without_tools_gets_them_in_writing(world, local, refusal):
    if refusal:
        local.will(refusal)
    else:
        world.server.routes["/props"] = lambda request: {"chat_template_caps": {"supports_tools": False}}
    await world.start()
    local.will('<tool_call>{"name": "get_stock_price", "arguments": {"symbol": "ACME"}}</tool_call>', "110.")
    assert await world.person().say("Share price of ACME?") == "110."
    system, *_between, result = local.asked[-1]["messages"]
    assert not local.tools()
    assert "get_stock_price" in system["content"]
    assert '"price":110' in result["content"]


@pytest.mark.parametrize(
    ("path", "page", "size"),
    [
        ("/v1/models", {"data": [{"id": "other", "max_model_len": 999}, {"id": "small", "max_model_len": 3000}]}, 3000),
        ("/props", {"default_generation_settings": {"n_ctx": 3000}}, 3000),
        ("/api/ps", {"models": [{"name": "small:latest", "context_length": 3000}]}, 3000),
        (
            "/api/v0/models",
            {"data": [{"id": "small", "max_context_length": 9999, "loaded_context_length": 3000}]},
            3000,
        ),
        ("/api/ps", {"models": []}, 4096),
        ("/props", b"<html>", 8192),
    ],
)
async def test_the_context_size_comes_from_the_server(world, local, path, page, size):
    world.server.routes[path] = lambda request: page
    description = await Providers(world.settings).local.describe("small")
    assert description.context == size
    assert description.takes_tools


async def test_history_recall_tools_and_results_are_cut_to_the_context(world, local):
    await world.start(LOCAL_MODEL_CONTEXT="2048")
    me = world.person()
    for number in range(8):
        await me.say(f"/remember Boat fact {number}: {'a long story about rowing ' * 10}")
        local.will("Noted. " * 30)
        await me.say(f"Message {number} about rowing")
    local.will(native("get_weather", '{"location": "Lisbon"}'), "Fine.")
    await me.say("Weather for rowing?")
    sent = json.dumps(local.asked[-3])
    assert "Message 0" not in str(local.asked[-3]["messages"][:-1])
    assert "Boat fact" in sent
    assert 0 < len(local.tools()) <= 8
    assert local.tools(-1) == local.tools(-2)
    assert "Lisbon" in str(local.results())
    assert all(len(json.dumps(body)) / 3.5 + body["max_tokens"] < 2048 for body in local.asked)
    assert "too long" in await me.say("word " * 790)


async def test_media_is_explained_or_goes_to_a_model_that_takes_it(world, local):
    await world.start()
    me = world.person()
    photo = {"photo": [me.file(b"jpeg", width=9, height=9)], "caption": "What is it?"}
    blind = Status(500, {"error": {"message": "image input is not supported"}})
    local.will("A cat.", blind, blind, "Local again.")
    assert await me.say(**photo) == "A cat."
    assert "data:image/jpeg;base64,anBlZw=='" in str(local.asked[0])
    assert "cannot take that kind" in await me.say(**photo)
    assert "cannot take that kind" in await me.say(voice=me.file(b"ogg", duration=1, mime_type="audio/ogg"))
    await world.start(GEMINI_API_KEY=KEY, CHAT_MODELS="local:small,gemini-3.5-flash-lite")
    world.gemini.will("A dog.")
    assert await me.say(**photo) == "A dog."
    assert await me.say("Thanks") == "Local again."


async def test_a_turn_passes_from_gemini_to_a_local_model_and_back(world, local):
    await world.start(GEMINI_API_KEY=KEY, CHAT_MODELS="gemini-3.5-flash-lite,local:small")
    me = world.person()
    world.gemini.will(call("remember", fact="I row"), failure(503), "Both done.")
    local.will(native("list_reminders", "{}"), text("Half an ans", None))
    assert await me.say("Go") == "Both done.\n\n🧠 I row"
    assert (await me.say("/memories")).count("I row") == 1


async def test_a_model_that_repeats_itself_is_cut_short(world, local):
    local.will(text("Set a timer for five minutes. " * 500, size=30))
    step = await model_of(world).generate(Prompt(1, "", Turn("Hi")))
    assert step.finish == "cut"
    assert len(step.text) < 1500


async def test_a_stream_may_have_comments_empty_events_and_unicodes_line_ends(world, local):
    words = "One\u2028two\u0085three"
    event = json.dumps({"choices": [{"delta": {"content": words}}]}, ensure_ascii=False)
    local.will(Status(200, f": ping\r\n\r\ndata:\r\n\r\ndata: {event}\r\n\r\ndata: [DONE]\r\n\r\n".encode()))
    step = await model_of(world).generate(Prompt(1, "", Turn("Hi")))
    assert step.text == words


async def test_a_json_reply_is_asked_for_and_unwrapped(world, local):
    schema = {"type": "object", "properties": {"facts": {"type": "array"}}}
    local.will('<think>Easy.</think>```json\n{"facts": []}\n```')
    step = await model_of(world).generate(Prompt(1, "Learn.", Turn("Hi"), schema=schema))
    assert json.loads(step.text) == {"facts": []}
    assert local.asked[0]["response_format"]["json_schema"]["schema"] == schema


async def test_reasoning_that_the_template_opened_is_dropped_and_then_kept_from_drafts(world, local):
    local.will("secret</think>One.", "secret</think>Two.", text("an endless secret", "length"))
    model = model_of(world)
    drafts = []
    assert (await model.generate(Prompt(1, "", Turn("Hi")))).text == "One."
    assert (await model.generate(Prompt(1, "", Turn("Hi")), drafts.append)).text == "Two."
    assert (await model.generate(Prompt(1, "", Turn("Hi")), drafts.append)).text == ""
    assert all("Two.".startswith(draft) for draft in drafts)


@pytest.mark.parametrize(
    ("reply", "trouble"),
    [
        (Status(404, {"error": "model not found"}), Trouble.RETIRED),
        (Status(401), Trouble.KEY),
        (Status(503, {"error": "Loading model"}), Trouble.BUSY),
        (Status(400, {"error": "request (5031 tokens) exceeds the available context size"}), Trouble.TOO_LONG),
        (Status(200, b"<html>"), Trouble.BUSY),
        (Status(200, b'data: {"error": "out of memory"}\n\ndata: [DONE]\n\n'), Trouble.BUSY),
    ],
)
async def test_a_servers_failure_is_named(world, local, reply, trouble):
    local.will(reply)
    with pytest.raises(ModelError) as raised:
        await model_of(world).generate(Prompt(1, "", Turn("Hi")))
    assert raised.value.trouble is trouble


@pytest.mark.parametrize(
    ("env", "setting"),
    [
        ({"LOCAL_MODEL_URL": None}, "LOCAL_MODEL_URL"),
        ({"LOCAL_MODEL_URL": "without /v1"}, "LOCAL_MODEL_URL"),
        ({"CHAT_MODELS": None}, "CHAT_MODELS"),
        ({"CHAT_MODELS": "local: small"}, "CHAT_MODELS"),
        ({"CHAT_MODELS": "local:small,gemini-3.8-flash"}, "GEMINI_API_KEY"),
        ({"LOCAL_MODEL_KEY": "wrong"}, "LOCAL_MODEL_KEY"),
    ],
)
async def test_settings_that_cannot_work_stop_the_start_by_name(world, local, env, setting):
    local.key = "right"
    world.env |= {name: world.server.url if value == "without /v1" else value for name, value in env.items()}
    with pytest.raises(StartError, match=f"^{setting}"):
        await Providers(world.settings).check()


def test_without_a_key_googles_sdk_is_not_loaded(world, local):
    local.will("Hello.")
    program = "import sys; sys.modules['google.genai'] = None; import bot.worker; from bot.cli import main; main()"
    options = {"input": "Hi\n", "text": True, "capture_output": True, "env": world._environment()}
    assert subprocess.run([sys.executable, "-c", program, "chat"], **options).stdout.strip() == "Hello."


async def test_setup_offers_a_local_model(world, local):
    local.key = "local-secret"
    world.env |= dict.fromkeys([*local.env, "TELEGRAM_BOT_TOKEN"])
    screen = Screen(world, "setup")
    url = local.env["LOCAL_MODEL_URL"]
    await screen.answer("Bot token", "", hidden=True)
    await screen.answer("Gemini key:", "local", hidden=True)
    await screen.answer("Address", "nonsense")
    await screen.answer("Address", url)
    await screen.answer("server's key", local.key, hidden=True)
    await screen.answer("Model [small]", "")
    await screen.answer("Contact", "")
    await until(lambda: screen.process.poll() is not None)
    saved = dict(line.split("=") for line in (world.folder / ".env").read_text().split())
    assert saved == {
        "CHAT_MODELS": "local:small",
        "LOCAL_MODEL_URL": url,
        "LOCAL_MODEL_KEY": local.key,
        "EMBEDDER": "local",
    }


async def test_a_question_about_a_pdf_that_no_model_takes_is_answered_from_its_text(world, local):
    await world.start()
    local.will(native("read_file", '{"name": "lease.pdf"}'), "It is 900.")
    said = await world.person().upload("lease.pdf", pdf("Rent is 900"), "application/pdf", caption="The rent?")
    assert said == "It is 900.\n\n📄 lease.pdf"
    assert local.results()[0]["output"]["text"] == "Rent is 900"
    local.will("A lease.")
    assert "A lease." in await world.person().upload("other.pdf", pdf("Rent is 800"), "application/pdf")


async def test_what_a_small_context_cuts_from_the_history_is_recalled(world, local):
    await world.start(LOCAL_MODEL_CONTEXT="4096")
    stories = [" ".join(f"w{number}x{word}" for word in range(160)) for number in range(6)]
    local.will("Noted.", *stories, "There.")
    for words in ("My locker is zq4821", *["Tell me a story"] * 6, "Which is my locker?"):
        await world.person().say(words)
    assert "Noted." not in str(local.asked[-1]["messages"][:-1])
    assert "zq4821" in str(local.asked[-1]["messages"][-1])
