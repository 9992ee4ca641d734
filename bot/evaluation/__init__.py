"""Checking a model: fixed cases, run through the real agent and judged by code."""
