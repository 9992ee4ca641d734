"""Two members of a group called Family, there and in private, and a lodger who has access and is not in it."""

from dataclasses import dataclass

from .gemini import call
from .world import FRIEND, GROUP, OWNER, STRANGER, Person

LODGER = STRANGER + 1
OFFICE = GROUP - 1
LATER = "2031-05-01T09:00"
DAY = {"start": "2031-05-01", "end": "2031-05-02"}


@dataclass
class Family:
    me: Person
    partner: Person
    lodger: Person
    me_in_group: Person
    partner_in_group: Person


async def start_family(world, **env):
    await world.start(ALLOWED_USER_IDS=f"{FRIEND},{LODGER}", **env)
    in_private = [world.person(user) for user in (OWNER, FRIEND, LODGER)]
    in_group = [world.person(user, GROUP) for user in (OWNER, FRIEND)]
    for person in in_group + in_private:
        await person.say("/help")
    return Family(*in_private, *in_group)


async def at_the_office(world, user=OWNER):
    world.telegram.titles[OFFICE] = "Office"
    person = world.person(user, OFFICE)
    await person.say("/help")
    return person


async def result(person, tool, **arguments):
    """What a call gave the model, as text."""
    return str(await person.use(call(tool, **arguments)))


async def next_request(person, words="Anything else?"):
    person.world.gemini.will("No.")
    await person.say(words)
    return person.world.gemini.asked[-1].text


def shown_in(world, chat):
    """All that a chat shows now, the buttons' labels included."""
    return "\n".join(message.with_labels for message in world.telegram.shown if message.chat == chat)
