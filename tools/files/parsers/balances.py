"""Telling a statement's opening and closing balances from its payments."""

import re

from .grids import Row

WORD = re.compile(r"balance|saldo|s a l d o|kontostand|solde|остаток|forward|[bc]/f")
# "New Balance" is left out of these, since it also sells shoes.
LABELS = (
    r"((opening|closing|beginning|starting|ending|initial|final|previous|available|current|ledger|statement) )*balance",
    r"(balance )?((brought|carried) )?forward|balance [bc]/?[fd]",
    r"(anfangs|end|schluss|eröffnungs|start|tages)?saldo|((alter|neuer|letzter|aktueller) )?(kontostand|saldo)",
    r"saldo (\w+ )?(inicial|final|anterior|actual|do dia|iniziale|finale)|(begin|eind)saldo|s a l d o",
    r"((ancien|nouveau) )?solde( (initial|final|précédent|créditeur|débiteur))?",
    r"((входящий|исходящий) )?остаток( на (начало|конец)( периода| дня)?)?",
)
AS_OF = r"( (as of|as at|as on|at|on|am|per|zum|vom|au|al|a|на))?[\W\d]*"
LABEL = re.compile(rf"\W*({'|'.join(LABELS)}){AS_OF}")
BARE_WORDS = {"balance", "forward"}  # Either can be a payee's name or a category.


def mentions_balance(row: Row) -> bool:
    return bool(WORD.search(str(row).lower()))


def is_balance(row: Row) -> bool:
    """Whether one of a row's cells says that it is a balance, and nothing else but a date."""
    if not mentions_balance(row):
        return False
    texts = (" ".join(str(cell).lower().split()) for cell in row)
    return any(LABEL.fullmatch(text) for text in texts if text not in BARE_WORDS)


def is_new_balance(row: Row) -> bool:
    return any(str(cell).lower() == "new balance" for cell in row)


def has_only_balances(row: Row, header: Row) -> bool:
    """Whether all that a row holds stands under such headings as "Ending Balance"."""
    return all(is_balance([heading]) for heading, cell in zip(header, row, strict=False) if cell != "")
