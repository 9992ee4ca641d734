import math
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.calculator import calculate
from tools.kit.errors import ToolError


@pytest.mark.parametrize(
    ("expression", "result", "rounded"),
    [
        ("0.1 + 0.2", "0.3", False),
        ("floor(1/3*3)", "1", False),
        ("-2^2 + 2^3^2 × 10 ÷ 4", "1276", False),
        ("2**200", str(2**200), False),
        ("10**40", str(10**40), False),
        ("factorial(30)", str(math.factorial(30)), False),
        ("12345678901234567890.1 + 1e-3", "12345678901234567890.101", False),
        ("round(2.675, 2) + round(-0.5) + round(1250, -2)", "1301.68", False),
        ("mean([1, 2, 6]) + SUM(1, 2) + max(1, 7) % 4", "9", False),
        ("sqrt(6.25)", "2.5", False),
        ("2/3", "0." + "6" * 29 + "7", True),
        ("sqrt(2)^2", "2", True),
        ("log(8, 2) + ln(e)", "4", True),
        ("sin(radians(30)) + sin(pi) + cos(100*pi)", "1.5", True),
        ("floor(1000^(1/3)) + ceil(log(125, 5)) + 64^(1/3) // 1 + sqrt(2)^2 % 2", "17", True),
        ("floor(10 * cos(radians(60))) + ceil(degrees(acos(0.5)))", "65", True),
        ("sum(100,200,300) + -7 // 2", "596", False),
        ("degrees(atan(1))", "45", True),
        ("round(1000 * 1.0001^100000)", "22015456", True),
    ],
)
def test_the_calculator_is_exact_or_says_that_it_rounded(expression, result, rounded):
    assert calculate(expression) == {"result": result, "rounded": rounded}


@given(*[st.decimals(-(10**8), 10**8, places=4)] * 3)
def test_decimals_add_and_multiply_without_error(a, b, c):
    assert Decimal(calculate(f"{a} * ({b}) - ({c})")["result"]) == a * b - c


@pytest.mark.parametrize(
    ("words", "expressions"),
    [
        ("too large", ["9**9**9**9", "1e999999999", "factorial(10^9)", "exp(10^9)", "round(1, 10^9)", "0.1^(10^9)"]),
        ("too large", ["10^2000 * 10^2000", "-" * 1999 + "1"]),
        ("up to 2000 characters", ["1+" * 1000 + "1"]),
        ("no value", ["1/0", "5 % 0", "sqrt(-1)", "ln(0)", "tan(pi/2)", "factorial(2.5)", "(-8)^0.5", "asin(2)"]),
        ("not arithmetic", ["", "open('x')", "__import__", "(1).real", "x", "1,000 + 1", "50% - 3", "sqrt()", "2j"]),
        ("not arithmetic", ["(" * 500 + "1", "true", "[1] * 9", "0x10"]),
        ("not arithmetic", ["sum(1,200, 3,400)", "round(1,234.567)", "max(1,000)", "15%(200)"]),
        ("no value", ["log(5, 0)"]),
    ],
)
def test_the_calculator_says_why_it_refuses(words, expressions):
    for expression in expressions:
        with pytest.raises(ToolError, match=words):
            calculate(expression)
