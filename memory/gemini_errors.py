"""What the body of a refusal by Gemini says about quota and credit, for chat and for embeddings alike."""

import re


def is_credit_spent(code: int, body: str) -> bool:
    """Whether prepaid credit has run out, which comes as a 402 or as a 429 with no quota's details."""
    return code == 402 or bool(re.search(r"credits? (are|is) depleted", body, re.IGNORECASE))


def is_day_spent(body: str) -> bool:
    return "PerDay" in body or bool(re.search(r"limit: 0\b", body))


def retry_seconds(body: str) -> float | None:
    delay = re.search(r'"retryDelay": "([\d.]+)s"', body)
    return float(delay[1]) if delay else None
