"""When CodeBuddy's engine compacts: at a share of its model's budget."""

from __future__ import annotations

import os

from continuity.hosts import codebuddy, compacting
from continuity.hosts.codebuddy import catalogue
from continuity.hosts.compacting import Situation
from continuity.structs import Json
from continuity.untrusted import amount, count, within

_FOLDER = ".codebuddy"
_DEFAULT_WINDOW = 200_000  # what the host takes for a model that states none
_LEAST_WINDOW = 100_000
_LEAST_BUDGET = 32_000
_SHARE = 0.92
_SHARE_AT_A_PROMPT = 0.8


def live_files(situation: Situation) -> list[str]:
    return files_of(situation, codebuddy.user_folder())


def compacts_at(situation: Situation) -> int:
    return size_for(situation, codebuddy.user_folder(), takes_budgets=True)


def files_of(situation: Situation, home: str) -> list[str]:
    return situation.settings_files(home, _FOLDER) + _model_files(situation, home)


def _model_files(situation: Situation, home: str) -> list[str]:
    return [os.path.join(home, "models.json"), os.path.join(situation.folder, _FOLDER, "models.json")]


def size_for(situation: Situation, home: str, *, takes_budgets: bool) -> int:
    """`takes_budgets`: the user's own `contextWindow` settings apply."""
    layers = list(map(compacting.json_in, situation.settings_files(home, _FOLDER)))
    layers.append(situation.given_settings())
    settings: Json = {}
    for layer in layers:
        settings.update(layer)
    product = catalogue.product(home)
    own_models = map(compacting.json_in, _model_files(situation, home))
    model = catalogue.model(situation.model, [product, *own_models])
    wish = None
    if takes_budgets:
        wish = _wished_budget(situation, layers)
    budget = _least(_budget(model, wish), situation.window or 0)
    if settings.get("autoCompactEnabled") is False:
        return budget or _DEFAULT_WINDOW
    chosen = _chosen_window(situation, settings)
    window = _least(budget, chosen) or _DEFAULT_WINDOW
    return round(window * _share(product))


def _least(*sizes: int) -> int:
    return min(filter(None, sizes), default=0)


def _wished_budget(situation: Situation, layers: list[Json]) -> object:
    wishes: list[object] = [situation.option("--context-window"), os.environ.get("CODEBUDDY_CONTEXT_WINDOW")]
    for layer in reversed(layers):
        wishes.append(within(layer, "modelContextWindows").get(situation.model))
        wishes.append(layer.get("contextWindow"))
    for wish in wishes:
        if wish in ("auto", "default", "max") or compacting.tokens(wish) >= _LEAST_BUDGET:
            return wish
    return None


def _budget(model: Json, wish: object) -> int:
    """0 if nothing states one."""
    ceiling = count(model.get("maxInputTokens"))
    lengths = _lengths(model, ceiling)
    largest = max(lengths, default=ceiling)
    if wish == "max":
        return largest
    if compacting.tokens(wish):
        return _least(compacting.tokens(wish), largest)
    if len(lengths) < 2:
        return ceiling
    usual = count(within(model, "contextWindow").get("defaultLength"))
    if usual in lengths:
        return usual
    return min(lengths)


def _lengths(model: Json, ceiling: int) -> set[int]:
    """The budgets that a model offers."""
    offered = within(model, "contextWindow").get("supportedLengths")
    if not isinstance(offered, list):
        return set()
    lengths = set(filter(None, map(count, offered)))
    return {length for length in lengths if length <= (ceiling or length)}


def _chosen_window(situation: Situation, settings: Json) -> int:
    by_variable = compacting.tokens(os.environ.get("CODEBUDDY_AUTO_COMPACT_WINDOW"))
    if by_variable:
        return by_variable
    flag = situation.option("--autocompact")
    if compacting.tokens(flag):
        return max(compacting.tokens(flag), _LEAST_WINDOW)
    if flag:
        return 0
    return count(settings.get("autoCompactWindow"))


def _share(product: Json) -> float:
    shares = within(product, "tokenUsageThresholds", "inputTokens")
    share = compacting.share_in("CODEBUDDY_AUTOCOMPACT_PCT_OVERRIDE") or amount(shares.get("emergency")) or _SHARE
    if not _compacts_at_prompts(product):
        return share
    at_a_prompt = compacting.share_in("CODEBUDDY_PRE_MESSAGE_COMPACT_PCT") or amount(shares.get("preMessage"))
    return min(share, at_a_prompt or _SHARE_AT_A_PROMPT)


def _compacts_at_prompts(product: Json) -> bool:
    if os.environ.get("CODEBUDDY_PRE_MESSAGE_COMPACT"):
        return compacting.is_on("CODEBUDDY_PRE_MESSAGE_COMPACT")
    features = within(product, "productFeatures")
    return features.get("enablePreMessageCompact", features.get("ContextSummaryAgent")) is True
