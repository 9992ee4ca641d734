"""The phrases and their readings are model-labelled. It is Tuesday 9 March 2027, 14:00, in Berlin."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.kit.errors import ToolError
from tools.kit.phrases import read_reminder, read_time
from tools.kit.repeats import check_rule, next_occurrence

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 3, 9, 14, tzinfo=BERLIN).astimezone(UTC)

TIMES = """
in 5 minutes | 03-09 14:05
in 5min | 03-09 14:05
IN 5 MINS | 03-09 14:05
in five minutes | 03-09 14:05
in twenty-five minutes | 03-09 14:25
in forty five mins | 03-09 14:45
in a minute | 03-09 14:01
in 120 secs | 03-09 14:02
in an hour | 03-09 15:00
in an hour's time | 03-09 15:00
in about 2 hrs | 03-09 16:00
after 10 minutes | 03-09 14:10
in an hour and a half | 03-09 15:30
in two and a half hours | 03-09 16:30
in 2,5 hours | 03-09 16:30
in 0.25h | 03-09 14:15
in a quarter of an hour | 03-09 14:15
in a half hour | 03-09 14:30
in three quarters of an hour | 03-09 14:45
a week from today | 03-16 14:00
in 2h15 | 03-09 16:15
in 2h15m | 03-09 16:15
in 2h 15m | 03-09 16:15
in 2 hours and 5 minutes | 03-09 16:05
in 1 day, 2 hours | 03-10 16:00
45 minutes from now | 03-09 14:45
in 2 days | 03-11 14:00
in 3 weeks | 03-30 14:00
in 504 hours | 03-30 15:00
in a month | 04-09 14:00
in 2 weeks at 9am | 03-23 09:00
at 9am in 2 days | 03-11 09:00
at 5pm | 03-09 17:00
5 PM | 03-09 17:00
@5pm | 03-09 17:00
at 5:30 p.m. | 03-09 17:30
at 5.30pm | 03-09 17:30
530pm | 03-09 17:30
at six pm | 03-09 18:00
around 6pm | 03-09 18:00
at 17 | 03-09 17:00
at 17.05 | 03-09 17:05
at 17h30 | 03-09 17:30
17:00 | 03-09 17:00
at 17:00pm | 03-09 17:00
at 06:15 | 03-10 06:15
at 1pm | 03-10 13:00
at 12pm | 03-10 12:00
at 12:30 | 03-10 12:30
at noon | 03-10 12:00
at midnight | 03-10 00:00
tonight at midnight | 03-10 00:00
tonight at 12 | 03-10 00:00
at 5 30 pm | 03-09 17:30
at approx 5pm | 03-09 17:00
Feb 20 at 9am | 02-20 09:00
tonight at 12:30am | 03-10 00:30
at five thirty pm | 03-09 17:30
at twenty past 4 this afternoon | 03-09 16:20
tomorrow 0630 | 03-10 06:30
tomorrow at 1830 | 03-10 18:30
at 18h | 03-09 18:00
at quarter to 6 in the evening | 03-09 17:45
at quarter past nine tomorrow morning | 03-10 09:15
at 8 o'clock tonight | 03-09 20:00
at 6 in the morning | 03-10 06:00
at 11 at night | 03-09 23:00
this evening at 7:15 | 03-09 19:15
tonite 9pm | 03-09 21:00
today at 5 | 03-09 17:00
today 6:30 | 03-09 18:30
Tomorrow, 9 AM | 03-10 09:00
tommorow at 9 | 03-10 09:00
tomorrow at 00:30 | 03-10 00:30
tmr 7:30 | 03-10 07:30
9am tomorrow | 03-10 09:00
noon tomorrow | 03-10 12:00
tomorrow night at 10 | 03-10 22:00
tomorrow afternoon at 3 | 03-10 15:00
tomorrow at 3 in the afternoon | 03-10 15:00
the day after tomorrow at 8pm | 03-11 20:00
on Friday at 5pm | 03-12 17:00
this Saturday 10am | 03-13 10:00
sat 10am | 03-13 10:00
on sun at 10am | 03-14 10:00
thurs 18.45 | 03-11 18:45
at 6pm on Wed | 03-10 18:00
Friday evening at 7 | 03-12 19:00
Tuesday 9am | 03-16 09:00
this Tuesday at 5pm | 03-09 17:00
next Tuesday at 5pm | 03-16 17:00
next mon 8am | 03-15 08:00
Friday next week at 9am | 03-19 09:00
next week on Friday at 9am | 03-19 09:00
Friday 19 March at 9am | 03-19 09:00
Fri, March 19th, 2027 at 9am | 03-19 09:00
on the 2nd of April at 10:30 | 04-02 10:30
Apr. 2 at 4pm | 04-02 16:00
2apr 16:00 | 04-02 16:00
at 10 on May 5 | 05-05 10:00
1 Sept 8am | 09-01 08:00
on the 5th at 9am | 04-05 09:00
on the 31st at 9am | 03-31 09:00
2027-04-02 06:00 | 04-02 06:00
02.04.2027 at 9:00 | 04-02 09:00
25/12 at 9am | 12-25 09:00
12/25/2027 9am | 12-25 09:00
every day at 8am | 03-10 08:00 FREQ=DAILY
everyday at 22:00 | 03-09 22:00 FREQ=DAILY
daily at 9pm | 03-09 21:00 FREQ=DAILY
at 8am every day | 03-10 08:00 FREQ=DAILY
every morning at 6 | 03-10 06:00 FREQ=DAILY
each night at 10:30 | 03-09 22:30 FREQ=DAILY
every night at midnight | 03-10 00:00 FREQ=DAILY
every other day at 9am | 03-10 09:00 FREQ=DAILY;INTERVAL=2
every 3 days at 6pm | 03-09 18:00 FREQ=DAILY;INTERVAL=3
weekdays at 7:45 | 03-10 07:45 FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR
every Mon-Fri at 9am | 03-10 09:00 FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR
every weekday morning at 6 | 03-10 06:00 FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR
on weekends at 10am | 03-13 10:00 FREQ=WEEKLY;BYDAY=SA,SU
on Mondays at 6pm | 03-15 18:00 FREQ=WEEKLY;BYDAY=MO
Tuesdays and Thursdays 19:00 | 03-09 19:00 FREQ=WEEKLY;BYDAY=TU,TH
every Mon, Wed and Fri at 7am | 03-10 07:00 FREQ=WEEKLY;BYDAY=MO,WE,FR
every mon/thu 7am | 03-11 07:00 FREQ=WEEKLY;BYDAY=MO,TH
every Sunday evening at 6 | 03-14 18:00 FREQ=WEEKLY;BYDAY=SU
every week on Friday at 4pm | 03-12 16:00 FREQ=WEEKLY;BYDAY=FR
every other Monday at 9am | 03-15 09:00 FREQ=WEEKLY;INTERVAL=2;BYDAY=MO
every 2 weeks on Monday at 9am | 03-15 09:00 FREQ=WEEKLY;INTERVAL=2;BYDAY=MO
monthly on the 31st at 9am | 03-31 09:00 FREQ=MONTHLY;BYMONTHDAY=-1
on the 15th of every month at noon | 03-15 12:00 FREQ=MONTHLY;BYMONTHDAY=15
every 1st of the month at 9am | 04-01 09:00 FREQ=MONTHLY;BYMONTHDAY=1
on the first of every month at 9am | 04-01 09:00 FREQ=MONTHLY;BYMONTHDAY=1
every 3 months on the 1st at 9am | 04-01 09:00 FREQ=MONTHLY;INTERVAL=3;BYMONTHDAY=1
last day of every month at 5pm | 03-31 17:00 FREQ=MONTHLY;BYMONTHDAY=-1
every first Monday of the month at 9am | 04-05 09:00 FREQ=MONTHLY;BYDAY=1MO
every month on the last Friday at 4pm | 03-26 16:00 FREQ=MONTHLY;BYDAY=-1FR
every year on 4 July at 9am | 07-04 09:00 FREQ=YEARLY;BYMONTH=7;BYMONTHDAY=4
every hour | 03-09 15:00 FREQ=HOURLY;INTERVAL=1
every 45 min | 03-09 14:45 FREQ=MINUTELY;INTERVAL=45
every half hour | 03-09 14:30 FREQ=MINUTELY;INTERVAL=30
every three hours | 03-09 17:00 FREQ=HOURLY;INTERVAL=3
"""
SENTENCES = """
me to feed the cat at 6pm please | feed the cat | 03-09 18:00
me at 6pm to feed the cat. | feed the cat | 03-09 18:00
Remind me in 10 minutes that the tap is running | the tap is running | 03-09 14:10
me about the parcel tomorrow at 9am | the parcel | 03-10 09:00
tomorrow 9am: Call Dr. Weiß! | Call Dr. Weiß! | 03-10 09:00
tomorrow 9am - .env rotation | .env rotation | 03-10 09:00
feed the cat, tomorrow, 9am! | feed the cat | 03-10 09:00
tomorrow feed the cat at 6pm | feed the cat | 03-10 18:00
every day take the pill at 9pm | take the pill | 03-09 21:00 FREQ=DAILY
mum's birthday on 2 May at 9am | mum's birthday | 05-02 09:00
at 7am Wake up | Wake up | 03-10 07:00
25m pomodoro | pomodoro | 03-09 14:25
2h move the car | move the car | 03-09 16:00
1h30m bread | bread | 03-09 15:30
20 minutes check the oven | check the oven | 03-09 14:20
turn the oven on at 5pm | turn the oven on | 03-09 17:00
check in tomorrow at 9am | check in | 03-10 09:00
put the kettle on in 5 minutes | put the kettle on | 03-09 14:05
at 5pm check if the parcel came | check if the parcel came | 03-09 17:00
in 10 minutes call May | call May | 03-09 14:10
ask June to march with us at 6pm | ask June to march with us | 03-09 18:00
at 5pm pay the March invoice | pay the March invoice | 03-09 17:00
buy sun cream at 5pm | buy sun cream | 03-09 17:00
at 5pm order 12 eggs for $3.50 | order 12 eggs for $3.50 | 03-09 17:00
book room 101 tomorrow at 9am | book room 101 | 03-10 09:00
Friday 4pm send the weekly report | send the weekly report | 03-12 16:00
at 7am morning run | morning run | 03-10 07:00
at 9pm time for bed | time for bed | 03-09 21:00
watch the match at 8pm | watch the match | 03-09 20:00
at 5pm buy a birthday card | buy a birthday card | 03-09 17:00
at 5pm tell everyone | tell everyone | 03-09 17:00
in 5 minutes to-do review | to-do review | 03-09 14:05
in 5 minutes <b>*stir*</b> & taste | <b>*stir*</b> & taste | 03-09 14:05
in 5 minutes позвонить маме | позвонить маме | 03-09 14:05
can you remind me to call Al at 5pm | call Al | 03-09 17:00
tomorrow at 9am print Friday's slides | print Friday's slides | 03-10 09:00
in 5 minutes book a table for Saturday | book a table for Saturday | 03-09 14:05
at 6pm go for a 30 minute walk | go for a 30 minute walk | 03-09 18:00
take 2.5 mg at 9pm | take 2.5 mg | 03-09 21:00
meds at 9pm | meds | 03-09 21:00
US visa form at 9pm | US visa form | 03-09 21:00
at 5pm set the table | set the table | 03-09 17:00
at 5pm eat something | eat something | 03-09 17:00
at 5pm open https://example.org/2027/03/10 | open https://example.org/2027/03/10 | 03-09 17:00
"""
IN_DOUBT = """
call mum
tomorrow call mum
tomorrow morning call mum
in 5 minutes
at 5 call mum
at 9 call mum
9:30 call mum
tomorrow at 7 call mum
tomorrow at 3:30 call mum
tomorrow at 8 dinner with the team
tonight at 1 look at the comet
Friday night at 2 look at the comet
Friday at midnight submit it
tomorrow 12am submit it
every Friday at midnight submit it
tomorrow morning at 5pm call mum
at 24:00 submit it
Tuesday at 5pm call mum
next Friday at 5pm call mum
last Friday at 5pm call mum
call mum last Friday at 5pm
Friday 18 March at 9am call mum
March 5 at 9am call mum
04/05 at 9am call mum
call mum 04/05 at 9am
call mum 4-5 at 9am
10.05 dentist
dentist 25.03 14:00
pay 17.30
run 400m
meditate for 10 minutes
5 minute break
9h30 dentist
in 10 call mum
in 1 hour 10 call mum
in 5 or 10 minutes call mum
call mum in 5 or 10 minutes
call mum in 5-10 minutes
in a few minutes call mum
call mum in a couple of hours
in 2 hours and a bit call mum
in 2 hours tomorrow call mum
in 1.5 months call mum
in 2 days call mum in the evening
at 5pm and 8pm take the pill
take the pill at 5pm and 8pm
take the pill at 5pm or at 8pm
at 5pm, 8pm take the pill
from 3pm to 5pm study
study from 3 to 5pm
study 3 - 5pm
3pm to 5pm study
at 4pm tell them that it starts at 6pm
at 5pm confirm lunch on Friday
at 5pm book a table for tomorrow
book a table for tomorrow at 5pm
in 10 minutes move the meeting to 3pm
Friday's meeting at 9am
at 9am for Friday
every day at 9am take the pill for the week
call mum alternate Mondays at 9am
call mum the following Monday at 9am
call mum nxt Friday at 9am
call mum Christmas morning at 9am
tomorrow at 8 p m call mum
in 1 hour and half an hour call mum
30 minutes before 5pm leave
leave 30 minutes before the train at 5pm
submit it by 5pm
submit it before Friday at 5pm
a week on Friday at 5pm call mum
call mum a week from tomorrow at 5pm
Friday after next at 5pm call mum
call mum the day before Friday at 5pm
call mum next month on the 5th at 9am
on the 5th at 9am next month call mum
call mum in May on the 5th at 9am
call mum on Christmas at 9am
call mum first of April at 9am
call mum this weekend at 10am
shop on Black Friday at 9am
get some sun at 4pm
at 4pm sun cream
Friday at 4pm weekly report
daily stand-up at 9am
at 3pm EST call the office
at 3pm NZST call the office
3pm UTC+2 call the office
at 3pm +02:00 call the office
at 3pm New York time call the office
at 3pm (London) call the office
at 3pm in Tokyo call the office
at 3pm Tokyo call the office
at 3pm America/Chicago call the office
call the office at 3pm PT
at five twenty pm call mum
call mum at five twenty pm
sell at 1500
call mum at ten to 6pm
call mum at 10 after 6pm
at half 5 call mum
tomorrow at 9 30 call mum
at 5pm ish call mum
call mum fridya at 5pm
call mum tomorrwo at 5pm
call mum wendsday at 5pm
call mum tmrow at 5pm
call mum tdy at 5pm
call mum 3 marhc at 10am
call mum evry day at 5pm
call mum eveyr Monday at 5pm
in 5 minuts call mum
in 1 hour 5 minuts call mum
every day drink water
every week at 9am call mum
every second Friday at 9am call mum
every day at 9am until Friday take the pill
every day at 9am for a week take the pill
every day at 9am take the pill for 10 days
every day except Sunday at 9am take the pill
take the pill except on Sunday at 9am
every 2 hours from 9am drink water
every 2 hours at 9am drink water
every hour on weekdays drink water
take the pill twice a day at 9am
Monday and Friday at 9am swim
swim Monday and Friday at 9am
every day at 9am starting tomorrow swim
not tomorrow at 9am swim
Zahnarzt morgen 15:45
15:45 morgen Zahnarzt
Zahnarzt um 15:45
10 am Montag Zahnarzt
in 2 Stunden Zahnarzt
dentiste demain 15:45
15:45 lundi dentiste
dentista el viernes 15:45
15:45 domani dentista
15:45 в пятницу врач
15:45 明日 歯医者
15:45 huomenna lääkäri
dentysta w piatek o 15:45
"""


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


def read(text):
    reading = read_reminder(text, NOW, lambda: BERLIN)
    if not reading:
        return None
    start = reading.start.astimezone(BERLIN)
    if not reading.rule:
        return reading.task, f"{start:%m-%d %H:%M}"
    rule = check_rule(reading.rule, start)
    due = datetime.fromtimestamp(next_occurrence(rule, start, NOW.timestamp()), BERLIN)
    return reading.task, f"{due:%m-%d %H:%M} {rule}"


@pytest.mark.parametrize(("phrase", "meaning"), rows(TIMES))
def test_a_time_reads_the_same_before_a_task_after_it_and_alone(phrase, meaning):
    assert read(f"{phrase} water the ferns") == ("water the ferns", meaning)
    assert read(f"water the ferns {phrase}") == ("water the ferns", meaning)
    alone = read_time(phrase, NOW, lambda: BERLIN)
    with_task = read_reminder(f"{phrase} go", NOW, lambda: BERLIN)
    assert alone.start == with_task.start
    assert alone.rule == with_task.rule


@pytest.mark.parametrize(("sentence", "task", "meaning"), rows(SENTENCES))
def test_the_task_keeps_its_own_words(sentence, task, meaning):
    assert read(sentence) == (task, meaning)


@pytest.mark.parametrize("sentence", IN_DOUBT.strip().splitlines())
def test_a_phrase_in_doubt_is_not_read(sentence):
    assert read(sentence) is None


@pytest.mark.parametrize("phrase", ["30 Feb 9am", "at 25:00", "at 9:75", "on the 32nd at 9am", "29.02.2027 09:00"])
def test_an_impossible_time_is_refused(phrase):
    with pytest.raises(ToolError, match="no such date"):
        read(f"{phrase} water the ferns")


def test_a_length_of_time_needs_no_zone():
    assert read_time("in 2 hours", NOW, pytest.fail).start == NOW + timedelta(hours=2)


@given(st.lists(st.sampled_from(sorted({*TIMES.split(), *IN_DOUBT.split(), "0", "999999", "\n"})), max_size=7))
def test_any_jumble_is_read_refused_or_left_and_its_task_is_never_invented(words):
    text = f"{' '.join(words)} at 5pm"
    try:
        reading = read_reminder(text, NOW, lambda: BERLIN)
    except ToolError:
        return
    assert reading is None or reading.task in text


@pytest.mark.parametrize("task", ["book the 7:45 train", "print the Friday slides", "take the 2nd pill", "call HR"])
def test_a_time_that_only_says_which_one_belongs_to_the_task(task):
    reading = read_reminder(f"at 5pm {task}", NOW, lambda: BERLIN)
    assert reading.task == task
    assert reading.start == datetime(2027, 3, 9, 17, tzinfo=BERLIN)
    assert not read_reminder(f"at 5pm {task} the Friday before Easter", NOW, lambda: BERLIN)


@pytest.mark.parametrize(
    ("time", "start", "rule"),
    [
        ("2027-04-05T14:30", "04-05 14:30", ""),
        ("every March 3rd at 9am", "03-09 09:00", "FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=3"),
        ("every 3 March at 9am", "03-09 09:00", "FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=3"),
    ],
)
def test_less_usual_spellings(time, start, rule):
    reading = read_reminder(f"{time} stretch", NOW, lambda: BERLIN)
    assert f"{reading.start:%m-%d %H:%M}" == start
    assert reading.rule == rule
    assert reading.task == "stretch"
