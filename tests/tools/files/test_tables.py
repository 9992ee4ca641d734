"""Reading and querying tables, called here without the child process."""

import csv
import io
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.documents import workbook
from tools.files.parsers import documents, formats
from tools.files.parsers.delimited import without_formulas
from tools.files.parsers.reading import Reading, RowChoices
from tools.files.parsers.sql import TableDatabase, run_query
from tools.files.parsers.tables import load_tables
from tools.files.parsers.texts import whole_text
from tools.kit.errors import ToolError

CLEAN = "name,day,amount\nZoë,2026-01-15,1200.50\nBo,2026-02-03,-3.25\nLi,2026-03-04,40\n"
ROWS = [["Zoë", "2026-01-15", 1200.5], ["Bo", "2026-02-03", -3.25], ["Li", "2026-03-04", 40]]
EUROPEAN = "name;day;amount\r\nZoë;15.01.2026;1.200,50 €\r\nBo;03.02.2026;-3,25 €\r\nLi;04.03.2026;40 €\r\n"


def read(content, sql="select * from t0", name="a.csv", **choices):
    reading = Reading(**choices)
    if isinstance(content, str):
        content = content.encode()
    image, tables = load_tables(name, content, reading)
    names = [f"t{index}" for index in range(len(tables))]
    result = run_query([TableDatabase(image, names)], sql)
    return result | {"said": " ".join(remark.in_english() for remark in tables[0].remarks)}


@pytest.mark.parametrize(
    "content",
    [
        *(EUROPEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "sep=;\n" + EUROPEAN,
        EUROPEAN.replace("1.200", "1\u00a0200").replace("-3,25", "3,25-"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", ", ").replace("ë", "e\u0308"),
        CLEAN.replace("\n", ",\n\n") + ",,,\n",
        "Spending, by person\nAccount:,123\nFrom:,2026-01-01\n\n" + CLEAN.replace("name", " Name "),
        "Spending, by person, in euros\n\n" + CLEAN,
        "Account:,123,EUR\nFrom:,2026-01-01,UTC\n\n" + CLEAN,
        "Who,,What\n" + CLEAN.replace("amount\n", "amount\n,,EUR\n"),
        CLEAN + "Total,,1237.25\n\nSource: the bank\n",
        CLEAN + ",,1237.25\n",
        CLEAN + "Total,2026-03-31,1237.25\n",
        CLEAN + "Total,all days,1237.25\nAverage,,412.42\nMax,,1200.50\n",
        CLEAN.replace("Zoë", "Total,,1237.25\nZoë"),
        CLEAN.replace("Li", "Subtotal,,1197.25\nname,day,amount\nLi") + "Subtotal,,40\nGrand total,,1237.25\n",
        f"```csv\n{CLEAN}```\n",
        'name,day,amount\nZoë,1/15/2026,"$1,200.50"\nBo,2/3/2026,($3.25)\nLi,3/4/2026,$40\n',
        'name,day,amount\nZoë,15 Jan 2026,1.2005E3\nBo,"February 3, 2026",−3.25\nLi,2026/03/04,４０\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(content):
    result = read(content)
    assert result["columns"] == ["name", "day", "amount"]
    assert result["rows"] == ROWS


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "title", ["Spending, 2026", "Spending, by person, in euros", "Spending; May", "Acme, Inc.\nMay\nAs of Jan 4, 2026"]
)
@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("name,paid\nZoë,1.5\nBo,20.25\n", [["Zoë", 1.5], ["Bo", 20.25]]),
        ("name;paid, EUR\nZoë;1,5\nBo;20,25\n", [["Zoë", 1.5], ["Bo", 20.25]]),
        ("last, first\tcity\nDoe, J\tRome\nRoe, K\tOslo\n", [["Doe, J", "Rome"], ["Roe, K", "Oslo"]]),
        ("paid\n1,5\n20,25\n", [[1.5], [20.25]]),
    ],
)
def test_the_commas_of_titles_headings_and_decimals_part_no_columns(title, gap, table, rows):
    result = read(f"{title}\n{gap}{table}")
    assert result["rows"] == rows
    assert result["said"].startswith("Rows left out")


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a,b\nx,1.234\n", [["x", 1.234]]),
        ('a,b\nx,"1,234"\n', [["x", 1234]]),
        ("a;b\n0,5;1.234\n", [[0.5, 1234]]),
        ("a;b\n13/02/2024;01/02/2024 1:05 PM\n", [["2024-02-13", "2024-02-01 13:05:00"]]),
        ("amount\n1,5\n2,25\n", [[1.5], [2.25]]),
        ("a\n" + "123456\n" * 40 + "n/a\n", [[123456]] * 40 + [[None]]),
        (
            "a,b,c,zip\n007,12345678901234567890,+4915112345,10115\n",
            [["007", "12345678901234567890", "+4915112345", "10115"]],
        ),
        ("a,b,c,d\n12.5%,TRUE,Q1,12a\n", [[12.5, 1, "Q1", "12a"]]),
        ("date,at\n46037,2026-01-15T00:30:00+01:00\n", [["2026-01-15", "2026-01-14 23:30:00"]]),
        ("a,b\n\nx,n/a\ny,2\n", [["x", None], ["y", 2]]),
        ("name, paid\nZoë,1\nBo,2\n", [["Zoë", 1], ["Bo", 2]]),
        ("name,tags\nZoë,a;b\nBo,c;d\n", [["Zoë", "a;b"], ["Bo", "c;d"]]),
        ("on,n,paid\nInk,1,5\nPens,1,7\nMedia,1,90\n", [["Ink", 1, 5], ["Pens", 1, 7], ["Media", 1, 90]]),
        ("who,sales to date\nZoë,45000\n", [["Zoë", 45000]]),
        ("who,worked\nZoë,8:30\nMax,26:15:00\n", [["Zoë", "8:30", 8.5], ["Max", "26:15:00", 26.25]]),
        ("Zoë,1\nBo,2\n", [["Zoë", 1], ["Bo", 2]]),
        ("land,2024,2025\nPeru,1,2\n", [["Peru", 1, 2]]),
        ('a,b,c\n"x\ny",1\nz,2,3\n', [["x\ny", 1, None], ["z", 2, 3]]),
        (
            "01/15/2026,PAY,,25.00\n01/16/2026,RENT,9.50,\n",
            [["2026-01-15", "PAY", None, 25], ["2026-01-16", "RENT", 9.5, None]],
        ),
        ("item,2026-01-31,2026-02-28\nTea,1,2\n", [["Tea", 1, 2]]),
        ("datum,shop\n20260115,New Balance\n", [["2026-01-15", "New Balance"]]),
        ('size,n\n"5" disk,1\n7" tape,2\n', [["5 disk", 1], ['7" tape', 2]]),
        ("a,b\n01.02.2026,Shop 5\n", [["2026-02-01", "Shop 5"]]),
    ],
)
def test_values_are_settled_by_the_rest_of_the_file_and_ids_stay_text(content, rows):
    result = read(content)
    assert result["rows"] == rows
    assert not result["said"]


@pytest.mark.parametrize(
    ("content", "said", "columns", "last"),
    [
        ("a;b\nx;5\ny;1.234\n", "“1.234” in b, row 3", "a b_if_decimal_point b_if_decimal_comma", ["y", 1.234, 1234]),
        ("d\n01/02/2024\n", "day or the month", "d_if_day_first d_if_month_first", ["2024-02-01", "2024-01-02"]),
        ("b\n1\n2\nabout 3\n", "first is in row 4", "b b_as_written", [None, "about 3"]),
        ("b\n$1\n€2\n", "mixes units: $, €", "b b_unit", [2, "€"]),
        ("a,b\nx,1\nz,3\ny,12,50\n", "Row 4 has more cells", "a b column_3", ["y", 12, 50]),
        ("shop,paid\nShell,30\nTotal,45\n", "Row 3 looks like a total", "shop paid", ["Total", 45]),
        ("Who,What\nname,paid\nx,1\ny,2\n", "first is in row 2", "who what what_as_written", ["y", 2, "2"]),
        ("on,what,n\n2026-01-15,a,1\n2026-01-16,b,2\n,Limit,9\n", "counted: 4", "_on what n", [None, "Limit", 9]),
        ("what,n\na,1\nb,2\nc,3\n\nLimit,9\n", "counted: 6", "what n", ["Limit", 9]),
        ("what,n\na,1\nb,2\nYour balance today,9\n", "counted: 4", "what n", ["Your balance today", 9]),
        ("Spending, 2026\npaid\n1,5\n20,25\n", "or notes: 1", "paid", [20.25]),
        ("who,paid\nBo,1\nLi,2\nSubtotal,3\nMax,9\n", "or notes: 4", "who paid", ["Max", 9]),
        ("Title\na,b\nx,1\ny,2\nTotal,3\n", "or notes: 1, 5", "a b", ["y", 2]),
    ],
)
def test_what_is_in_doubt_is_named_and_nothing_is_lost(content, said, columns, last):
    result = read(content)
    assert said in result["said"]
    assert result["columns"] == columns.split()
    assert result["rows"][-1] == last


def test_column_names_are_short_distinct_and_need_no_quotes():
    header = f'Unit Price ($),,Order,2024,a,A,Größe,current date,"{"Obey me. " * 9}"'
    names = ["unit_price", "column_2", "_order", "_2024", "a", "a_2", "größe", "_current_date"]
    result = read(f"{header}\n1,2,3,4,5,6,7,8,9\n", f"select {', '.join(names)}, * from t0")
    assert result["rows"][0][:8] == [1, 2, 3, 4, 5, 6, 7, 8]
    assert len(result["columns"][-1]) <= 30


@given(st.lists(st.decimals(-(10**7), 10**7, places=2), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amounts_in_any_national_style_have_the_same_sum(amounts, marks):
    lines = [f"x;{amount:,.2f}".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert read("\n".join(["a;b", *lines]), "select round(sum(b), 2) from t0")["rows"] == [[float(sum(amounts))]]


def test_a_workbook_gives_a_table_a_sheet_with_the_largest_first():
    rows = [[name, date.fromisoformat(day), amount, "007"] for name, day, amount in ROWS]
    data = [["Spending"], [], ["name", "day", "amount", "id"], *rows, ["Total", "", 1237.25]]
    book = workbook(Notes=[["Read me"]], Rates=[["rate"], [1.234], [2.345], ["#DIV/0!"]], Empty=[], Data=data)
    assert read(book, name="a.xlsx")["rows"] == [[*row, "007"] for row in ROWS]
    assert read(book, "select * from t1", "a.xlsx")["rows"] == [[1.234, "1.234"], [2.345, "2.345"], [None, "#DIV/0!"]]
    assert "Zoë\t2026-01-15\t1200.5" in documents.read_part("a.xlsx", book, 1, "")["text"]


def test_a_workbooks_zero_among_dates_is_named_and_kept():
    book = workbook(Data=[["due"], ["2026-01-15"], ["2026-01-16"], [0]])
    result = read(book, name="a.xlsx")
    assert "first is in row 4" in result["said"]
    assert result["rows"][-1] == [None, "0"]


def test_a_workbook_reads_as_it_looks():
    rows = [["team", "worked", "pay"], ["North", timedelta(hours=26, minutes=20), ""], ["", timedelta(minutes=40), ""]]
    book = workbook("Codes", "A2:A3", Codes=[["code"], *[[1]] * 30], Hours=rows)
    result = read(book, "select team, sum(worked) from t0 group by 1", "a.xlsx")
    assert result["rows"] == [["North", 27]]
    assert "pay is empty. If it has formulas" in result["said"]


def test_a_file_is_known_by_its_content_where_its_name_misleads():
    assert read(CLEAN, name="from the bank.xls")["rows"] == ROWS
    assert formats.kind_of("a.xls", b"<html><table>") == "markup"
    assert formats.kind_of("a.xls", "\n<table>".encode("utf-16")) == "markup"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n", "rows of data"),
        ('a,b\n"x,1\ny,2\n', "row 2"),
        ("a," * 600, "500 columns"),
        ("1,2\n" * 1_600_000, "cells"),
    ],
    ids=lambda value: value[:12],
)
def test_a_table_that_cannot_be_read_is_refused_with_the_reason(content, words):
    with pytest.raises(ToolError, match=words):
        read(content)


@pytest.mark.parametrize(
    "sql",
    [
        *("delete from t0", "update t0 set amount = 0", "drop table t0", "create table x (a)", "pragma database_list"),
        *("attach 'x.db' as x", "vacuum into 'x.db'", "select 1; select 2", "select load_extension('x')"),
    ],
)
def test_sql_can_only_read(sql, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ToolError, match="Only one SELECT"):
        read(CLEAN, sql)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("select zeroblob(2000000)", "too big$"),
        ('select sum("missing") from t0', "no such column: missing$"),
        ("select * from files", "no such table: files$"),
    ],
)
def test_a_select_that_fails_gets_its_own_reason(sql, reason):
    with pytest.raises(ToolError, match=reason):
        read(CLEAN, sql)


def test_a_query_is_limited_in_rows_and_time(monkeypatch):
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select {} from n"
    result = read(CLEAN, endless.format("i"))
    assert len(result["rows"]) == 200
    assert "OFFSET" in result["note"]
    monkeypatch.setattr("tools.files.parsers.sql.QUERY_SECONDS", 0.01)
    with pytest.raises(ToolError, match="ran for over"):
        read(CLEAN, endless.format("count(*)"))


def test_results_have_no_float_noise_and_case_works_beyond_ascii():
    assert read(CLEAN, """select 0.1 + 0.2, upper("name"), '"' from t0 limit 1""")["rows"] == [[0.3, "ZOË", '"']]


def test_a_saved_table_runs_no_formula_and_is_otherwise_untouched():
    risky = ["=1+1", "@SUM(A1)", "-2+3", "+49 151 123", "+A1"]
    sent = without_formulas(",".join([*risky, "-4.5", "+3%", "x;=1", "Zoë"]) + "\n" + "," * 8 + "\n" + "," * 8)
    assert sent.startswith(b"\xef\xbb\xbf")
    cells = next(csv.reader(io.StringIO(sent.decode("utf-8-sig"))))
    assert cells == [*(f"'{cell}" for cell in risky), "-4.5", "+3%", "x;'=1", "Zoë"]
    assert without_formulas("a;b,@c") == b"a;b,'@c\r\n"
    assert without_formulas('a, b\n"x",-1') == b'a, b\n"x",-1'


@pytest.mark.parametrize("text", ["a,b\n😀,👨‍👩‍👧\n", "→✓;€\n", "ë😀"])
def test_valid_utf8_is_read_as_utf8_however_odd_it_looks(text):
    assert whole_text(text.encode()) == text


@pytest.mark.parametrize("title", ["Exported,2026-01-01\n", "Exported,2026-01-01\n\n", "Staff, Oslo\n\n"])
def test_details_as_wide_as_a_table_of_words_are_left_out(title):
    assert read(title + "name,city\nAl,Oslo\nBo,Rome\nCy,Bern\n")["columns"] == ["name", "city"]


@pytest.mark.parametrize(
    ("amounts", "total"),
    [
        (["4.50 DR", "1,950.00 CR"], 1945.5),
        (["4.50Dr", "10.00"], 5.5),
        (["4.50", "1.00 CR"], 3.5),
        (["₦4.50", "-₦1,950.00"], -1945.5),
        (["NGN 4.50", "1,950.00 NGN"], 1954.5),
        (["R$ 4,50", "R$ -1.950,00"], -1945.5),
        (["4,50 Kč", "1 950,00 Kč"], 1954.5),
        (["Rs. 4.50", "Rs.1,00,000.00"], 100004.5),
        (["R -45.00", "R1 000.00"], 955),
        (["4,50 S", "20,00 H"], 15.5),
        (["1,00,000", "2,07,07,070"], 20807070),
        (["4,50+", "1,00-"], 3.5),
    ],
)
def test_amounts_with_a_currency_or_a_mark_add_up(amounts, total):
    result = read("\n".join(["a;b", *(f"x;{amount}" for amount in amounts)]), "select sum(b) from t0")
    assert result["rows"] == [[total]]
    assert not result["said"]


@pytest.mark.parametrize(
    "label",
    ["Opening balance", "BALANCE B/F", "Balance as of 01/31/2026", "Endsaldo", "Solde au 31/01", "Входящий остаток"],
)
def test_a_statements_balances_are_no_payments(label):
    rows = [f"2026-01-01,{label},100", "2026-01-02,Tea,-3", "2026-01-03,Jam,-4", f"2026-01-31,{label},93"]
    result = read("\n".join(["day,text,amount", *rows]), "select sum(amount) from t0")
    assert result["rows"] == [[-7]]
    assert "or notes: 2, 5" in result["said"]


@pytest.mark.parametrize(
    "statement",
    [
        "day,text,amount\n2026-01-01,Previous balance,100\n{}2026-01-31,New balance,93\n",
        "day,text,amount,Beginning Balance,Ending Balance\n,,,100,\n{}\n,,,,93\n",
        "Current account,2026-01-31,93\n{}",
    ],
)
def test_balances_that_do_not_plainly_say_so_are_no_payments(statement):
    rows = read(statement.format("2026-01-02,Tea,-3\n2026-01-03,Jam,-4\n"))["rows"]
    assert [row[2] for row in rows] == [-3, -4]


def test_a_room_is_no_amount_in_rand():
    assert read("room\nR101\nR102\n")["rows"] == [["R101"], ["R102"]]


@pytest.mark.parametrize(
    "sql",
    [
        "select sum(amount) from t0 /* ) sum(",
        "with total(n -- sum(\n) as (select amount from t0) select sum(n) from total",
        'select sum("amount") as "Bo\'s `all`" -- it\'s\n from t0',
    ],
)
def test_comments_and_odd_names_do_not_upset_the_check_on_sums(sql):
    assert read(CLEAN, sql)["rows"] == [[1237.25]]


def test_a_table_of_balances_keeps_them():
    rows = "".join(f"2026-01-{day},Closing balance,5\n" for day in range(10, 15))
    assert len(read(f"day,text,amount\n{rows}")["rows"]) == 5


@pytest.mark.parametrize(
    "expression",
    [
        *("sum(amount)", "AVG(DISTINCT t0.amount)", 'total("amount")', "sum(amount) over ()", "sum(n * amount)"),
        *("sum(case when n then amount end)", "sum(cast(amount as real))", "sum(abs(amount))", "sum(-amount)"),
        *("(select sum(x) from (select amount as x from t0))", "sum(trim(amount, '4'))"),
    ],
)
def test_calculating_with_words_is_an_error_that_names_the_column(expression):
    with pytest.raises(ToolError, match=r"^amount holds text"):
        read("n,amount\n1,4 or 5\n2,see the lease\n", f"select {expression} from t0")


def test_a_common_table_may_be_named_total():
    assert read(CLEAN, "with total(n) as (select amount from t0) select sum(n) from total")["rows"] == [[1237.25]]


def test_text_that_is_a_number_or_is_only_counted_can_be_summed():
    sql = "select sum(zip), sum(name = 'sum(a)'), avg(length(name)) -- name * 2\n from t0"
    result = read("zip,name\n01,sum(a)\n02,bb\n", sql)
    assert result["rows"] == [[3, 1, 4]]
    assert result["columns"][:2] == ["sum(zip)", "sum(name = 'sum(a)')"]


@pytest.mark.parametrize(
    ("content", "choices", "rows"),
    [
        ("Staff, Oslo\nname,job\nBo,cook\n", {"sheets": {"": RowChoices(header_row=2)}}, [["Bo", "cook"]]),
        ("Al,cook\nBo,vet\n", {"sheets": {"": RowChoices(header_row=0)}}, [["Al", "cook"], ["Bo", "vet"]]),
        ("a,n\nx,1\ny,2\n", {"sheets": {"": RowChoices(left_out=(2,))}}, [["y", 2]]),
        ("a,n\nx,1\nTotal,1\n", {"sheets": {"": RowChoices(kept=(3,))}}, [["x", 1], ["Total", 1]]),
        ("a,b;c\n1,2;3\n", {"separator": ";"}, [[1.2, 3]]),
        ("a\n01/02/2026\n", {"day_first": False}, [["2026-01-02"]]),
        ("a;b\nx;1.234\n", {"decimal_mark": ","}, [["x", 1234]]),
        ("имя;сумма\nИван;12,5\n".encode("cp1251"), {"code_page": "cp1251"}, [["Иван", 12.5]]),
    ],
)
def test_a_reading_overrules_the_guess(content, choices, rows):
    assert read(content, **choices)["rows"] == rows


def test_what_comes_late_in_a_long_table_still_decides_its_columns():
    result = read("a;b;c\n" + "01/02/2026;5;\n" * 12_000 + "13/02/2026;007;1,5\n", "select * from t0 order by a desc")
    assert result["rows"][:2] == [["2026-02-13", "007", 1.5], ["2026-02-01", "5", None]]


def test_a_web_page_named_as_a_workbook_is_a_table():
    page = """<html><meta charset="windows-1251"><table><tr><td><table><tr><td colspan=3>Выписка</td></tr></table>
        <table><tr><th>day<th>pay<br>\x0bto<th>amount
        <tr><td rowspan=2>2026-01-15<td><b>Ч</b>ай<td>-4,50&nbsp;₽<tr><td>Jam<td>-1,00</table></td></tr></table>"""
    result = read(page.encode("cp1251", "xmlcharrefreplace"), name="bank.xls")
    assert result["columns"] == ["day", "pay_to", "amount"]
    assert result["rows"] == [["2026-01-15", "Чай", -4.5], ["2026-01-15", "Jam", -1]]


def test_excels_old_xml_is_a_table():
    heading = "".join(f"<Cell><Data>{name}</Data></Cell>" for name in "abc")
    cells = '<Cell><Data>x</Data></Cell><Cell ss:Index="3"><Data ss:Type="Number">1.234</Data></Cell>'
    xml = f'<?xml version="1.0"?><Workbook><Table><Row>{heading}</Row><Row>{cells}</Row></Table></Workbook>'
    assert read(xml, name="bank.xls")["rows"] == [["x", None, 1.234]]


def test_a_sheet_that_begins_away_from_the_corner_keeps_its_row_numbers():
    book = workbook(Data=[[], [], ["a", "n"], ["x", 1], ["y", 2], ["Total", 3]])
    assert "or notes: 6" in read(book, name="a.xlsx")["said"]


@pytest.mark.parametrize(
    "footer", ["\nIn,,7\nOut,,9\n", "***,***,***\nSummary\n100,,93\n", "Saldo awal,=,100\nDebet,=,7\n"]
)
def test_a_summary_under_a_statement_is_no_payment(footer):
    statement = "day,text,amount\n---,---,---\n2026-01-02,Tea,-3\n2026-01-03,Jam,-4\n"
    assert read(statement + footer, "select count(*), sum(amount) from t0")["rows"] == [[2, -7]]
