"""The habits of Ollama, vLLM and LM Studio."""

import json

import pytest

from bot.models.base import ModelError, Prompt, Step, Trouble, Turn
from bot.models.local import model as local_model
from bot.models.providers import Providers
from memory.ledger import Ledger
from tests.support.local import LocalServer, native, reasoning, text
from tests.support.server import Hangup, Status

SCHEMA = {"type": "object", "properties": {"facts": {"type": "array"}}}
LESSON = '{"facts": [{"fact": "I row {daily}"}]}'
HISTORY = [Turn(f"Story {number}: " + "เรือ " * 40, steps=[Step("Noted.")]) for number in range(60)]


@pytest.fixture
def local(world):
    server = LocalServer(world.server)
    world.env |= server.env
    yield server
    assert not server.mistakes


@pytest.fixture
def model(world, local):
    return Providers(world.settings).models(Ledger(world.db))[0]


def hello(**fields):
    return Prompt(1, "Be brief.", Turn("Hello"), **fields)


def sampling(body):
    return {name: body[name] for name in ("temperature", "top_p") if name in body}


@pytest.mark.parametrize(
    ("parameters", "sent"),
    [
        ('stop      "top_p 0.1"\ntemperature     0.6\ntop_k   20\ntop_p     0.95', {"temperature": 0.6, "top_p": 0.95}),
        ("temperature 0", {"temperature": 0, "top_p": 0.9}),
        ("", {"temperature": 0.3, "top_p": 0.9}),
        (None, {"temperature": 0.3, "top_p": 0.9}),
    ],
)
async def test_ollama_gets_the_models_own_sampling_or_a_low_temperature(world, local, parameters, sent):
    local.be_ollama(parameters)
    await world.start()
    local.will(native("list_reminders", "{}"), "None.")
    assert await world.person().say("Any reminders?") == "None."
    assert [sampling(body) for body in local.asked] == [sent, sent]
    assert "max_tokens" in local.asked[0]
    assert [request.path for request in world.server.requests].count("/api/show") == 1


@pytest.mark.parametrize("failure", [Hangup(), Status(404, {"error": "model not found"}), Status(500)])
async def test_ollama_is_asked_again_for_values_that_it_could_not_give(world, local, model, failure):
    def fail(request):
        raise failure

    local.be_ollama("")
    world.server.routes["/api/show"] = fail
    local.will("One.", "Two.")
    await model.generate(hello())
    local.be_ollama("temperature 0.7")
    await model.generate(hello())
    assert [body["temperature"] for body in local.asked] == [0.3, 0.7]


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/v1/models", {"data": [{"id": "small", "owned_by": "vllm", "max_model_len": 9000}]}),
        ("/v1/models", {"data": [{"id": "file.gguf", "owned_by": "llamacpp"}]}),
        ("/v1/models", {"data": [{"id": "small", "owned_by": "organization_owner"}]}),
        ("/props", {"default_generation_settings": {"n_ctx": 9000}}),
        ("/api/v0/models", {"data": [{"id": "small", "max_context_length": 9000}]}),
    ],
)
async def test_other_servers_keep_their_owners_sampling(world, local, model, path, page):
    world.server.routes[path] = lambda request: page
    local.will("Hi.")
    await model.generate(hello())
    assert sampling(local.asked[0]) == {}


async def test_a_server_that_refuses_a_temperature_is_asked_without(local, model):
    local.will(Status(400, {"error": "Unsupported value: 'temperature'"}), "One.", "Two.")
    await model.generate(hello())
    await model.generate(hello())
    assert ["temperature" in body for body in local.asked] == [True, False, False]


@pytest.mark.parametrize(("listed", "refusals"), [(True, 0), (False, 1)])
async def test_vllm_answers_when_it_counts_more_tokens_than_were_estimated(world, local, listed, refusals):
    local.be_vllm(8192, bytes_per_token=2.5, listed=listed)
    await world.start()
    local.will("One.", "Two.")
    assert await world.person().say("Hello") == "One."
    assert await world.person().say("Again") == "Two."
    assert len(local.refused) == refusals


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("bytes_per_token", [1, 2, 2.4, 4])
async def test_a_prompt_that_overflows_is_cut_until_the_whole_reply_fits(local, model, listed, bytes_per_token):
    local.be_vllm(4096, bytes_per_token, listed)
    answer = " ".join(map(str, range(350)))
    local.will(answer, answer)
    step = await model.generate(hello(history=HISTORY))
    assert step.text == answer
    assert "Story 59" in str(local.asked[-1])


async def test_a_large_photo_takes_the_place_of_tools(world, local):
    local.be_vllm(4096, bytes_per_token=2.5)
    await world.start()
    me = world.person()
    local.will("A cat.")
    assert await me.say(photo=[me.file(b"jpeg", width=9, height=9)], caption="What is it?") == "A cat."
    assert local.refused


async def test_a_context_that_was_set_too_large_is_corrected_by_the_refusal(world, local):
    local.be_vllm(2048)
    await world.start(LOCAL_MODEL_CONTEXT="100000")
    local.will("Hi.")
    assert await world.person().say("Hello") == "Hi."
    assert len(local.refused) == 1


async def test_a_message_that_can_never_fit_is_refused_and_spoils_no_other(local, model):
    local.be_vllm(4096, bytes_per_token=1)
    with pytest.raises(ModelError) as raised:
        await model.generate(Prompt(1, "", Turn("เรือ" * 400)))
    assert raised.value.trouble is Trouble.TOO_LONG
    assert len(local.refused) == 1
    local.will("Hi.")
    step = await model.generate(hello())
    assert step.text == "Hi."


async def test_llama_cpp_gets_a_shorter_prompt_and_keeps_its_bound(local, model):
    refusal = {"message": "the request exceeds the available context size", "n_prompt_tokens": 7000, "n_ctx": 2048}
    local.will(Status(400, {"error": refusal}), "Hi.")
    await model.generate(hello(history=HISTORY))
    assert len(json.dumps(local.asked[1], ensure_ascii=False).encode()) < 3 * 2048
    assert "max_tokens" in local.asked[1]


async def test_a_reply_with_no_max_tokens_is_still_bounded(local, model, monkeypatch):
    monkeypatch.setattr(local_model, "LONGEST_REPLY", 50)
    local.be_vllm(100_000)
    local.will([*reasoning("and so on " * 100), *text("Too late.")])
    step = await model.generate(hello())
    assert step.finish == "cut"
    assert step.text == ""


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ([*reasoning(LESSON), "stop"], LESSON),
        ([*reasoning(LESSON, "reasoning"), *text("\n\n")], LESSON),
        ([{"reasoning": LESSON, "reasoning_content": LESSON, "content": None}, "stop"], LESSON),
        ([*reasoning(f'Not {{this}}, nor {{"facts": []}}.\n```json\n{LESSON}\n```'), "stop"], LESSON),
        (text(f"<think>{LESSON}"), LESSON),
        ([*reasoning('Perhaps {"facts": []}'), *text(LESSON)], LESSON),
        ([*reasoning('Perhaps {"facts": []}, but'), "length"], ""),
        ([*reasoning("I cannot decide."), "stop"], ""),
    ],
)
async def test_a_schemas_json_is_read_from_the_reasoning_when_nothing_else_came(local, model, reply, read):
    local.will(reply)
    drafts = []
    step = await model.generate(hello(schema=SCHEMA), drafts.append)
    assert step.text == read
    assert "Perhaps" not in "".join(drafts)


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_never_reaches_the_chat(world, local, field):
    await world.start()
    only_thought = [*reasoning('{"secret": 1}', field), "stop"]
    local.will([*reasoning("a secret", field), *text("Hi.")], only_thought, only_thought, only_thought)
    assert await world.person().say("Hello") == "Hi."
    await world.person().say("Again")
    assert "secret" not in str(world.telegram.calls)
