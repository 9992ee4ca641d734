"""Arithmetic on exact fractions. Python's parser reads the expression, and only what is listed here is worked out."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, FloatOperation, Inexact, Overflow, Underflow, getcontext, localcontext
from fractions import Fraction
from functools import partial
from typing import Any, TypedDict

from tools.kit.abilities import Ability
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.tool import tool

LONGEST_EXPRESSION = 2000
MOST_DIGITS = 3000
MOST_BITS = 10_000  # A fraction with longer terms is rounded.
WORKING_DIGITS = 50
RELIABLE_DIGITS = 45  # Of the working digits, once something has been rounded.
FLOAT_DIGITS = 14  # What is reliable once a float has been used.
SHOWN_DIGITS = 30
SYMBOLS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "π": "pi", "\n": " "})
PI = "3.14159265358979323846264338327950288419716939937510582"
NOT_ARITHMETIC = re.compile(r"[^a-z0-9 .,()\[\]+*/%-]|\b0[box]")
THOUSANDS = r"(?<![\d.])\d{1,3},\d{3}(?!\d)"
ABILITY = Ability("calculate", "🧮", N_("Arithmetic"), N_("What is 15% of 84?"))


class Calculation(TypedDict):
    result: str
    rounded: bool


def _decimal(x: Fraction) -> Decimal:
    return Decimal(x.numerator) / x.denominator


def _pi() -> Fraction:
    return Fraction(+Decimal(PI))  # The plus rounds it, which marks the result as inexact.


def _without_noise(x: Fraction) -> Fraction:
    """Round away the noise in the last digits, which a step such as floor would make a whole unit of."""
    flags = getcontext().flags
    if not (flags[Inexact] or flags[FloatOperation]):
        return x
    with localcontext(prec=FLOAT_DIGITS if flags[FloatOperation] else RELIABLE_DIGITS):
        return Fraction(_decimal(x))


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    """Raise to a power, exactly if the exponent is whole and the result is not too long."""
    bits = math.log2(max(abs(base.numerator), base.denominator))
    if exponent.denominator == 1 and abs(exponent) * bits < MOST_BITS:
        return base ** int(exponent)
    return Fraction(_decimal(base) ** _decimal(exponent))


def _round(x: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Round to so many places. Halves go away from zero, as at school."""
    step = _power(Fraction(10), Fraction(-int(places)))
    steps = math.floor(abs(_without_noise(x)) / step + Fraction(1, 2))
    return -steps * step if x < 0 else steps * step


def _trigonometric(name: str, x: Fraction) -> Decimal:
    """Apply one of math's functions. An angle is first brought near zero, where a float is precise."""
    is_inverse = name in ("asin", "acos", "atan")
    whole_turns = 0 if is_inverse else round(x / (2 * _pi()))
    value = getattr(math, name)(x - whole_turns * 2 * _pi())
    if abs(value) > 1e15 or abs(whole_turns) > 1e30:
        raise ValueError
    if abs(value) < 1e-15 < abs(x):
        value = 0.0  # sin(pi) is 0, not float noise.
    return Decimal(value)


def _logarithm(x: Fraction, base: Fraction | None = None) -> Fraction:
    natural = Fraction(_decimal(x).ln())
    if base is None:
        return natural
    return natural / Fraction(_decimal(base).ln())


def _factorial(x: Fraction) -> int:
    if x.denominator != 1:
        raise ValueError
    return math.factorial(min(int(x), MOST_DIGITS))  # That one is too large already, and quick to work out.


OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda x, y: math.floor(_without_noise(x / y)),
    ast.Mod: lambda x, y: _without_noise(x) % _without_noise(y),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Pow: _power,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "floor": lambda x: math.floor(_without_noise(x)),
    "ceil": lambda x: math.ceil(_without_noise(x)),
    "round": _round,
    "pow": _power,
    **{name: partial(_trigonometric, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    "radians": lambda x: x * _pi() / 180,
    "degrees": lambda x: x * 180 / _pi(),
    "sqrt": lambda x: _decimal(x).sqrt(),
    "exp": lambda x: _decimal(x).exp(),
    "ln": lambda x: _decimal(x).ln(),
    "log": _logarithm,
    "log2": lambda x: _decimal(x).ln() / Decimal(2).ln(),
    "log10": lambda x: _decimal(x).log10(),
    "factorial": _factorial,
    "sum": lambda *values: sum(values),
    "mean": lambda *values: sum(values) / len(values),
}
SYNTAX = (
    f"Use plain numbers (no separators, units or percent), + - * / // % ^, brackets, pi, e, {', '.join(FUNCTIONS)}."
)


@tool(example=N_("What is 17.5% of 2,340?"))
def calculate(expression: str) -> Calculation:
    """Exact arithmetic, with sqrt, ln, sin (radians), round, floor and the like. % is the remainder."""
    if len(expression) > LONGEST_EXPRESSION:
        raise ToolError(f"An expression can have up to {LONGEST_EXPRESSION} characters.")
    source = expression.translate(SYMBOLS).strip().lower()
    if NOT_ARITHMETIC.search(source) or _would_be_misread(source):
        raise ToolError("That is not arithmetic.", hint=SYNTAX)
    with localcontext(prec=WORKING_DIGITS, Emax=MOST_DIGITS, Emin=-MOST_DIGITS) as context:
        context.clear_flags()
        context.traps[Underflow] = True
        try:
            tree = ast.parse(source, mode="eval")
            return _write_result(_evaluate(tree.body, source))
        except (Overflow, Underflow, RecursionError, MemoryError):
            raise ToolError(f"That is too large to work out. A number can have up to {MOST_DIGITS} digits.") from None
        except (ArithmeticError, ValueError):
            raise ToolError("That has no value: it divides by zero, or is outside a function's range.") from None
        except (SyntaxError, TypeError):
            raise ToolError("That is not arithmetic.", hint=SYNTAX) from None


def _write_result(value: Fraction) -> Calculation:
    """Write a value with the digits that can be trusted. The decimal context's flags tell how it was worked out."""
    context = getcontext()
    used_float = context.flags[FloatOperation]
    digits = FLOAT_DIGITS if used_float else SHOWN_DIGITS
    whole_part = abs(int(value))
    if whole_part and not context.flags[Inexact]:
        digits += len(str(whole_part))
    context.prec = digits
    result = _decimal(value).normalize()
    needs_exponent = not -SHOWN_DIGITS < result.adjusted() < digits
    text = str(result) if needs_exponent else f"{result:f}"
    return Calculation(result=text, rounded=used_float or context.flags[Inexact])


def _would_be_misread(source: str) -> bool:
    """Whether Python would take the % of "50% - 3" for a remainder, or the 1,200 of "max(1,200, 950)" for two."""
    if ", " in source and re.search(THOUSANDS, source):
        return True
    return bool(re.search(rf"% *[+-]|\d%\(|\d,0\d\d|(round|log)\({THOUSANDS}", source))


def _evaluate(node: ast.expr, source: str) -> Fraction:
    """Work out one node. Raises SyntaxError for whatever is not in OPERATORS or FUNCTIONS."""
    match node:
        case ast.Constant(int() | float()):
            value = Decimal(source[node.col_offset : node.end_col_offset])  # As written, not as a float.
            if abs(value.adjusted()) > MOST_DIGITS:
                raise Overflow
        case ast.Name("pi"):
            return _pi()
        case ast.Name("e"):
            return Fraction(Decimal(1).exp())
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            value = OPERATORS[type(sign)](_evaluate(operand, source))
        case ast.BinOp(left, operation, right) if type(operation) in OPERATORS:
            value = OPERATORS[type(operation)](_evaluate(left, source), _evaluate(right, source))
        case ast.Call(ast.Name(name), [ast.List(values)] | values, []) if name in FUNCTIONS:
            value = FUNCTIONS[name](*(_evaluate(each, source) for each in values))
        case _:
            raise SyntaxError
    exact = Fraction(value)
    if max(abs(exact.numerator), exact.denominator).bit_length() < MOST_BITS:
        return exact
    return Fraction(_decimal(exact))
