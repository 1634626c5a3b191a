#!/usr/bin/env python3
"""Write the embedded price table from the installed `genai-prices` and `litellm` packages.

genai-prices comes first, as it has dated prices and retired models. LiteLLM adds the models that it lacks.

Usage: refresh.py YYYY-MM-DD > prices.json
"""

import json
import re
import sys
from dataclasses import dataclass, field, replace
from datetime import time
from importlib.metadata import distribution, version
from typing import Any

from genai_prices.data import providers

Json = dict[str, Any]
# Dollars per million tokens: input, output, cache read, cache write, one-hour cache write.
Rates = list[float | None]

GENAI_RATES = ["input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok"]
LITELLM_RATES = [
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "cache_creation_input_token_cost_above_1hr",
]
# The models that a coding agent can run on, by their maker's id in each package. Makers also resell.
GENAI_MAKERS = {
    "anthropic": r"claude-",
    "openai": r"codex-|gpt-[4-9]|gpt-oss|o\d",
    "google": r"gemini-[2-9]",
    "zai": r"glm-\d",
    "moonshotai": r"kimi-",
    "deepseek": r"deepseek-",
    "minimax": r"minimax-m",
}
LITELLM_MAKERS = {
    "anthropic": r"claude-",
    "zai": r"glm-\d",
    "moonshot": r"kimi-",
    "deepseek": r"deepseek-",
    "minimax": r"minimax-m",
    "dashscope": r"qwen|qwq",
}
UNWANTED = re.compile(r"audio|image|realtime|transcribe|tts|search-|:|\.ft-|-live|omni|-vl-|vision-exp")
# genai-prices files a reseller's rates for these under their makers.
RESOLD = {"kimi-k2", "deepseek-v3.2", "deepseek-v3.2-exp"}
# Gateways' names for models that their makers call otherwise.
ALIASES = {
    "kimi-k2-0711-preview": ["kimi-k2"],
    "kimi-k2-0905-preview": ["kimi-k2-0905"],
    "deepseek-v3.2": ["deepseek-v3.2-exp"],
    "deepseek-flash": ["deepseek-v4.1-flash"],
    "gemini-3.1-pro-preview": ["gemini-3.1-pro-preview-customtools"],
    "gemini-2.5-pro": ["gemini-2.5-pro-preview", "gemini-2.5-pro-preview-05-06", "gemini-2.5-pro-preview-06-05"],
}
# Neither package has these. Their rates follow from the totals that Claude Code 2.1.358 itself records.
FROM_CLIENT_TOTALS: dict[str, Rates] = {
    "claude-opus-5-6": [4, 20, 0.2, 5, 8],
    "claude-sonnet-5-6": [2, 10, 0.1, 2.5, 4],
}

# Tiers that genai-prices lacks, as multiples of the standard rates.
TIER_MULTIPLES = {"claude-opus-4-6": {"fast": 6.0}, "claude-opus-4-7": {"fast": 6.0}, "gpt-6-astra": {"ultrafast": 6.0}}
# Premiums that hold for a whole generation of models: US-only inference, a cloud's regional endpoints, GovCloud.
GENERATION_PREMIUMS = {
    r"claude-[a-z]+-(4-[6-9]|[5-9])": {"us": 1.1},
    r"claude-[a-z]+-(4-[5-9]|[5-9])": {"regional": 1.1, "aws-gov": 1.2},
    r"gpt-(5\.[4-9]|[6-9])": {"regional": 1.1},
}
# Premiums that differ by model, with the prefix of the LiteLLM key that has each and of the key that does not.
LISTED_PREMIUMS = {
    "azure-us": ("azure/us/", "azure/"),
    "azure-eu": ("azure/eu/", "azure/"),
    "azure-gov": ("azure/us-gov/", "azure/"),
    "aws-gov": ("us-gov.openai.", ""),
}


@dataclass
class Card:
    """The rates of one tier from one day on."""

    rates: Rates
    tier: str = ""
    start: str = ""
    # The rates for prompts above each size.
    long: dict[int, Rates] = field(default_factory=dict)
    peak: Json = field(default_factory=dict)


@dataclass
class Model:
    names: list[str]
    cards: list[Card]
    multiples: dict[str, float] = field(default_factory=dict)


def rate_above(rate: Any, size: int) -> float | None:
    """A genai-prices rate, which is a number or a ladder of them, for prompts above a size."""
    if rate is None:
        return None
    steps = [step.price for step in getattr(rate, "tiers", []) if step.start <= size]
    return float(steps[-1] if steps else getattr(rate, "base", rate))


def genai_card(prices: Any, constraint: Any = None, tier: str = "") -> Card:
    rates = [getattr(prices, name, None) for name in GENAI_RATES]
    sizes = sorted({step.start for rate in rates for step in getattr(rate, "tiers", [])})
    long = {size: [rate_above(rate, size) for rate in rates] for size in sizes}
    return Card([rate_above(rate, 0) for rate in rates], tier, str(getattr(constraint, "start_date", "")), long)


def minute_of_day(moment: time) -> int:
    return moment.hour * 60 + moment.minute


def standard_cards(model: Any) -> list[Card]:
    if not isinstance(model.prices, list):
        return [genai_card(model.prices)]
    cards: list[Card] = []
    for price in model.prices:
        card = genai_card(price.prices, price.constraint)
        if hasattr(price.constraint, "start_time"):
            window = [minute_of_day(price.constraint.start_time), minute_of_day(price.constraint.end_time)]
            cards[-1].peak = {"minutes": [*cards[-1].peak.get("minutes", []), window], "rates": trimmed(card.rates)}
        elif not cards or replace(card, start=cards[-1].start) != cards[-1]:
            cards.append(card)
    return cards


def tier_cards(model: Any) -> list[Card]:
    cards: list[Card] = []
    for variant in model.price_variants or []:
        if len(variant.when) != 1:
            continue
        (tier,) = variant.when.values()
        card = genai_card(variant.prices, variant.constraint, "fast" if tier == "priority" else tier)
        if card.rates[0] is not None and card not in cards:
            cards.append(card)
    return sorted(cards, key=lambda card: (card.tier, card.start))


def whole_names(clause: Any) -> list[str]:
    """The names in a match rule. A prefix counts only as a name of its own."""
    if hasattr(clause, "or_"):
        return [name for part in clause.or_ for name in whole_names(part)]
    name = getattr(clause, "equals", None) or getattr(clause, "starts_with", None)
    return [name.lower()] if name and name[-1].isalnum() else []


def genai_model(model: Any) -> Model:
    name = model.id.lower()
    aliases = set(whole_names(model.match)) - {name}
    # An alias such as "-latest" moves from model to model, unless it is the id of one fixed model.
    if "-latest" not in name and name != "codex-mini":
        aliases = {alias for alias in aliases if not alias.endswith("-latest")}
    return Model([name, *sorted(aliases)], standard_cards(model) + tier_cards(model))


def is_wanted(name: str, pattern: str | None) -> bool:
    return bool(pattern and re.match(pattern, name) and not UNWANTED.search(name))


def genai_models() -> dict[str, Model]:
    models = {}
    for provider in providers:
        for listed in provider.models:
            name = listed.id.lower()
            if is_wanted(name, GENAI_MAKERS.get(provider.id)) and name not in RESOLD:
                models[name] = genai_model(listed)
    return {name: model for name, model in models.items() if model.cards[0].rates[0] is not None}


def litellm_rates(entry: Json) -> Rates:
    rates: Rates = [round(entry[key] * 1e6, 6) if key in entry else None for key in LITELLM_RATES]
    # A cache write is listed at zero where it costs nothing on top of input.
    rates[3] = rates[3] or None
    return rates


def litellm_card(entry: Json) -> Card:
    first, *longer = entry.get("tiered_pricing", [entry])
    return Card(litellm_rates(first), long={int(step["range"][0]): litellm_rates(step) for step in longer})


def add_litellm_models(models: dict[str, Model], litellm: Json) -> None:
    known = {name for model in models.values() for name in model.names}
    for key, entry in litellm.items():
        provider = entry.get("litellm_provider", "")
        name = key.removeprefix(f"{provider}/").lower()
        if not is_wanted(name, LITELLM_MAKERS.get(provider)) or name.endswith("-latest"):
            continue
        # A dated Claude is the same model as its undated name. A dated Qwen has rates of its own.
        if re.sub(r"-20\d{6}$", "", name) in known:
            continue
        card = litellm_card(entry)
        if card.rates[0] is not None:
            models[name] = Model([name], [card])
            known.add(name)


def correct_deepseek(models: dict[str, Model], litellm: Json) -> None:
    """genai-prices cannot give peak hours a date or a weekday, so it has those facts only in its comments."""
    for name in ["deepseek-chat", "deepseek-reasoner"]:
        # These names moved on to V3.2, which has one rate all day. Their aliases stayed with the older models.
        _, *aliases = models[name].names
        cards = models[name].cards
        models[aliases[0]] = Model(aliases, cards)
        models[name] = Model([name], [*cards, replace(litellm_card(litellm[name]), start="2025-09-29")])
    for name in ["deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro"]:
        cards = models[name].cards
        minutes = cards[-1].peak["minutes"]
        if name != "deepseek-flash":
            # Peak hours began on 17 August 2026, and have left out weekends since the 23rd.
            cards.insert(2, replace(cards[1], start="2026-08-23"))
        for card in cards:
            if card.start or name == "deepseek-flash":
                peak_rates = trimmed(multiplied(card.rates, 2))
                card.peak = {"minutes": minutes, "rates": peak_rates, "weekdays_only": card.start != "2026-08-17"}


def multiplied(rates: Rates, multiple: float) -> Rates:
    return [None if rate is None else round(rate * multiple, 6) for rate in rates]


def card_on(model: Model, tier: str, day: str) -> Card:
    return [card for card in model.cards if card.tier == tier and card.start <= day][-1]


def is_multiple_of(card: Card, standard: Card, multiple: float) -> bool:
    long = {size: multiplied(rates, multiple) for size, rates in standard.long.items()}
    return card.rates == multiplied(standard.rates, multiple) and card.long == long


def add_tier_multiples(model: Model) -> None:
    """A tier's earliest multiple prices the days before it was listed. Cards that say no more than it are dropped."""
    for tier in sorted({card.tier for card in model.cards} - {""}):
        first = next(card for card in model.cards if card.tier == tier)
        multiple = round((first.rates[0] or 0) / (card_on(model, "", first.start).rates[0] or 1), 6)
        model.multiples[tier] = multiple
        days = {card.start for card in model.cards if card.start >= first.start}
        if all(is_multiple_of(card_on(model, tier, day), card_on(model, "", day), multiple) for day in days):
            model.cards = [card for card in model.cards if card.tier != tier]


def add_premiums(model: Model, litellm: Json) -> None:
    name = model.names[0]
    for generation, premiums in GENERATION_PREMIUMS.items():
        if re.match(generation, name):
            model.multiples |= premiums
    for region, prefixes in LISTED_PREMIUMS.items():
        regional, plain = (litellm.get(prefix + name, {}).get("input_cost_per_token") for prefix in prefixes)
        if regional and plain:
            model.multiples[region] = round(regional / plain, 3)


def trimmed(rates: Rates) -> Rates:
    """Rates as they are written: without the missing ones at the end, or a ".0"."""
    last = max(at for at, rate in enumerate(rates) if rate is not None)
    return [int(rate) if rate is not None and rate == int(rate) else rate for rate in rates[: last + 1]]


def without_empty(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}


def card_json(card: Card) -> Json:
    long = [[size, trimmed(rates)] for size, rates in card.long.items()]
    fields = {"tier": card.tier, "from": card.start, "rates": trimmed(card.rates), "long": long, "peak": card.peak}
    return without_empty(fields)


def row(model: Model) -> str:
    fields = {"names": model.names, "cards": [card_json(card) for card in model.cards], "multiples": model.multiples}
    return json.dumps(without_empty(fields), separators=(",", ":"))


def main() -> None:
    litellm_file = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    litellm = json.loads(litellm_file.read_text())
    models = genai_models()
    add_litellm_models(models, litellm)
    for name, rates in FROM_CLIENT_TOTALS.items():
        models.setdefault(name, Model([name], [Card(rates)]))
    for name, aliases in ALIASES.items():
        models[name].names += aliases
    # Sonnet 4 had the same long-context rates as Sonnet 4.5, but neither package lists them.
    models["claude-sonnet-4-0"].cards[0].long = models["claude-sonnet-4-5"].cards[0].long
    correct_deepseek(models, litellm)
    for name, model in models.items():
        model.multiples |= TIER_MULTIPLES.get(name, {})
        add_tier_multiples(model)
        add_premiums(model, litellm)
    rows = ",\n".join(row(models[name]) for name in sorted(models))
    source = f"genai-prices {version('genai-prices')}, LiteLLM {version('litellm')}"
    print(f'{{"date":"{sys.argv[1]}","source":"{source}","models":[\n{rows}\n]}}')


if __name__ == "__main__":
    main()
