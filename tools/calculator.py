"""Arithmetic on exact fractions. Python's parser reads the expression, and only what is listed here is worked out."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, FloatOperation, Inexact, Overflow, Underflow, getcontext, localcontext
from fractions import Fraction
from functools import partial
from typing import Any

from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.tool import tool

LONGEST, MOST_DIGITS, MOST_BITS = 2000, 3000, 10_000
SYMBOLS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "π": "pi", "\n": " "})
PI = "3.14159265358979323846264338327950288419716939937510582"


def _decimal(x: Fraction) -> Decimal:
    return Decimal(x.numerator) / x.denominator


def _pi() -> Fraction:
    return Fraction(+Decimal(PI))  # The plus rounds it, which marks the result as inexact.


def _settled(x: Fraction) -> Fraction:
    """Without the noise in its last digits, which a step such as floor would make a whole unit of."""
    flags = getcontext().flags
    if not (flags[Inexact] or flags[FloatOperation]):
        return x
    with localcontext(prec=14 if flags[FloatOperation] else 45):
        return Fraction(_decimal(x))


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    bits = math.log2(max(abs(base.numerator), base.denominator))
    if exponent.denominator == 1 and abs(exponent) * bits < MOST_BITS:
        return base ** int(exponent)
    return Fraction(_decimal(base) ** _decimal(exponent))


def _round(x: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as at school."""
    step = _power(Fraction(10), Fraction(-int(places)))
    return math.floor(abs(_settled(x)) / step + Fraction(1, 2)) * step * (-1 if x < 0 else 1)


def _trigonometric(name: str, x: Fraction) -> Decimal:
    whole_turns = 0 if name.startswith("a") else round(x / (2 * _pi()))
    value = getattr(math, name)(x - whole_turns * 2 * _pi())
    if abs(value) > 1e15 or abs(whole_turns) > 1e30:
        raise ValueError
    return Decimal(0.0 if abs(value) < 1e-15 < abs(x) else value)  # sin(pi) is 0, not float noise.


OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: lambda x, y: math.floor(_settled(x / y)),
    ast.Mod: lambda x, y: _settled(x) % _settled(y),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Pow: _power,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "floor": lambda x: math.floor(_settled(x)),
    "ceil": lambda x: math.ceil(_settled(x)),
    "round": _round,
    "pow": _power,
    **{name: partial(_trigonometric, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    "radians": lambda x: x * _pi() / 180,
    "degrees": lambda x: x * 180 / _pi(),
    "sqrt": lambda x: _decimal(x).sqrt(),
    "exp": lambda x: _decimal(x).exp(),
    "ln": lambda x: _decimal(x).ln(),
    "log": lambda x, base=None: Fraction(_decimal(x).ln()) / (1 if base is None else Fraction(_decimal(base).ln())),
    "log2": lambda x: _decimal(x).ln() / Decimal(2).ln(),
    "log10": lambda x: _decimal(x).log10(),
    "factorial": lambda x: math.factorial(min(int(x), MOST_DIGITS) if x.denominator == 1 else -1),
    "sum": lambda *values: sum(values),
    "mean": lambda *values: sum(values) / len(values),
}
SYNTAX = (
    f"Use plain numbers (no separators, units or percent), + - * / // % ^, brackets, pi, e, {', '.join(FUNCTIONS)}."
)


@tool(example=N_("What is 17.5% of 2,340?"))
def calculate(expression: str) -> dict[str, Any]:
    """Exact arithmetic, with sqrt, ln, sin (radians), round, floor and the like. % is the remainder."""
    if len(expression) > LONGEST:
        raise ToolError(f"An expression can have up to {LONGEST} characters.")
    source = expression.translate(SYMBOLS).strip().lower()
    with localcontext(prec=50, Emax=MOST_DIGITS, Emin=-MOST_DIGITS) as context:
        context.clear_flags()
        context.traps[Underflow] = True
        try:
            if re.search(r"[^a-z0-9 .,()\[\]+*/%-]|\b0[box]", source) or _would_be_misread(source):
                raise SyntaxError
            value = _evaluate(ast.parse(source, mode="eval").body, source)
            digits = 14 if context.flags[FloatOperation] else 30
            context.prec = digits if context.flags[Inexact] else digits + len(str(abs(int(value)) or ""))
            result = _decimal(value).normalize()
        except (Overflow, Underflow, RecursionError, MemoryError):
            raise ToolError(f"That is too large to work out. A number can have up to {MOST_DIGITS} digits.") from None
        except (ArithmeticError, ValueError):
            raise ToolError("That has no value: it divides by zero, or is outside a function's range.") from None
        except (SyntaxError, TypeError):
            raise ToolError("That is not arithmetic.", hint=SYNTAX) from None
    plain = -30 < result.adjusted() < context.prec
    return {"result": f"{result:f}" if plain else str(result), "rounded": digits < 30 or context.flags[Inexact]}


def _would_be_misread(source: str) -> bool:
    """The percent of "50% - 3" as a remainder, or the thousands of "max(1,200, 950)" as two arguments."""
    thousands = r"(?<![\d.])\d{1,3},\d{3}(?!\d)"
    if ", " in source and re.search(thousands, source):
        return True
    return bool(re.search(rf"% *[+-]|\d%\(|\d,0\d\d|(round|log)\({thousands}", source))


def _evaluate(node: ast.expr, source: str) -> Fraction:
    match node:
        case ast.Constant(int() | float()):
            value = Decimal(source[node.col_offset : node.end_col_offset])  # As written, not as a float.
            if abs(value.adjusted()) > MOST_DIGITS:
                raise Overflow
        case ast.Name("pi" | "e" as name):
            return _pi() if name == "pi" else Fraction(Decimal(1).exp())
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            value = OPERATORS[type(sign)](_evaluate(operand, source))
        case ast.BinOp(left, operation, right) if type(operation) in OPERATORS:
            value = OPERATORS[type(operation)](_evaluate(left, source), _evaluate(right, source))
        case ast.Call(ast.Name(name), [ast.List(values)] | values, []) if name in FUNCTIONS:
            value = FUNCTIONS[name](*(_evaluate(each, source) for each in values))
        case _:
            raise SyntaxError
    exact = Fraction(value)
    return exact if max(abs(exact.numerator), exact.denominator).bit_length() < MOST_BITS else Fraction(_decimal(exact))
