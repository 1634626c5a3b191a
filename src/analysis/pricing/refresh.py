#!/usr/bin/env python3
"""Write the embedded price table from the installed `genai-prices` package.

Usage: refresh.py YYYY-MM-DD > prices.json
"""

import json
import re
import sys
from importlib.metadata import version
from typing import Any

from genai_prices.data import providers

Json = dict[str, Any]

BUCKETS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
}
# Models that a coding agent can run on.
WANTED = re.compile(r"claude-|codex-|gpt-[4-9]|gpt-oss|o\d")
UNWANTED = re.compile(r"audio|image|realtime|transcribe|tts|search-|:|\.ft-")
# Rates that the package lacks, as multiples of the standard ones.
TIER_MULTIPLES = {"claude-opus-4-6": {"fast": 6.0}, "claude-opus-4-7": {"fast": 6.0}, "gpt-6-astra": {"ultrafast": 6.0}}
# Claude from 4.6 on costs a tenth more when inference is kept in the United States.
US_ONLY = re.compile(r"claude-[a-z]+-(4-[6-9]|[5-9])")


def card(prices: Any, constraint: Any, tier: str | None) -> Json:
    """One set of rates, with those for long prompts beside the usual ones."""
    result: Json = {"rates": {}}
    if tier:
        result["tier"] = tier
    if constraint:
        result["from"] = str(constraint.start_date)
    long: Json = {}
    for bucket, field in BUCKETS.items():
        rate = getattr(prices, field, None)
        if rate is None:
            continue
        result["rates"][bucket] = float(getattr(rate, "base", rate))
        long[bucket] = result["rates"][bucket]
        for step in getattr(rate, "tiers", []):
            result["long_above"] = step.start
            long[bucket] = float(step.price)
    if "long_above" in result:
        result["long_rates"] = long
    return result


def names(clause: Any) -> list[str]:
    """The whole names in a match rule. Prefixes count only as names of their own."""
    if hasattr(clause, "or_"):
        return [name for part in clause.or_ for name in names(part)]
    name = getattr(clause, "equals", None) or getattr(clause, "starts_with", None)
    return [name] if name and name[-1].isalnum() else []


def cards(model: Any) -> list[Json]:
    dated = isinstance(model.prices, list)
    found = [card(p.prices, p.constraint, None) for p in model.prices] if dated else [card(model.prices, None, None)]
    for variant in model.price_variants or []:
        (tier,) = variant.when.values() if len(variant.when) == 1 else (None,)
        found.append(card(variant.prices, variant.constraint, {"priority": "fast"}.get(str(tier), tier)))
        if not tier or not found[-1]["rates"] or found[-1] in found[:-1]:
            found.pop()
    return sorted(found, key=lambda card: (card.get("tier", ""), card.get("from", "")))


def entry(model: Any) -> Json:
    # An alias such as "-latest" moves from model to model, unless it is the id of one fixed model.
    moving = "-latest" not in model.id and model.id != "codex-mini"
    aliases = {name for name in names(model.match) if not (moving and name.endswith("-latest"))}
    result: Json = {"names": [model.id, *sorted(aliases - {model.id})], "cards": cards(model)}
    multiples = TIER_MULTIPLES.get(model.id, {}) | ({"us": 1.1} if US_ONLY.match(model.id) else {})
    if multiples:
        result["multiples"] = multiples
    return result


def main() -> None:
    models = [model for provider in providers if provider.id in ("anthropic", "openai") for model in provider.models]
    entries = {m.id: entry(m) for m in models if WANTED.match(m.id) and not UNWANTED.search(m.id)}
    # Sonnet 4 had the same long-context rates as Sonnet 4.5, but the package does not list them.
    long_context = {key: value for key, value in entries["claude-sonnet-4-5"]["cards"][0].items() if "long" in key}
    entries["claude-sonnet-4-0"]["cards"][0].update(long_context)
    rows = ",\n".join(
        json.dumps(entry, separators=(",", ":")) for entry in entries.values() if entry["cards"][0]["rates"]
    )
    print(f'{{"date":"{sys.argv[1]}","source":"genai-prices {version("genai-prices")}","models":[\n{rows}\n]}}')


if __name__ == "__main__":
    main()
