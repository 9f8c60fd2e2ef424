"""Settings, read from environment variables. Blank means unset."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_MODEL = "gpt-4o-mini"
JUDGE_MODES = ("tolerant", "strict", "per-rubric")
DEFAULT_JUDGE_TIMEOUT_SEC = 900.0

SHUTDOWN_DATES = {"gpt-5-mini": "2026-12-11", "gpt-4o-mini": "2027-01-14", "gpt-5.1": "2027-04-01"}
CURRENT_MODEL = "gpt-5.4-mini"


class SettingsError(Exception):
    """A setting has a value that can't be used."""


class Setting(NamedTuple):
    """A value with the name that it was given under, so that a message can say what to change."""

    name: str
    value: str | None


# By the variable's suffix: {"MODEL": Setting("--judge-model", ...)} outranks JUDGE_MODEL.
Overrides = Mapping[str, Setting]


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str = field(repr=False)
    api_key: str | None = field(repr=False)
    effort: str | None
    setting_names: Mapping[str, str]

    @property
    def address(self) -> str:
        """The base URL without any credentials in it."""
        url = urlsplit(self.base_url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"

    def redact(self, text: str) -> str:
        # Local servers take dummy keys such as "x", and replacing those would garble the text.
        if self.api_key and len(self.api_key) >= 8:
            return text.replace(self.api_key, "[key]")
        return text


@dataclass(frozen=True)
class RetryPolicy:
    timeout_sec: float
    first_delay_sec: float = 0.5
    max_retries: int | None = None


@dataclass(frozen=True)
class JudgeSettings:
    endpoint: Endpoint
    mode: str
    custom_prompt: str | None
    retry: RetryPolicy


def _lookup(env: Mapping[str, str], overrides: Overrides, role: str, suffix: str) -> Setting:
    names = [f"{role}_{suffix}"]
    if suffix in ("API_KEY", "BASE_URL"):
        names.append(f"OPENAI_{suffix}")
    candidates = [overrides[suffix]] if suffix in overrides else []
    candidates += [Setting(name, env.get(name)) for name in names]
    for name, value in candidates:
        if value and value.strip():
            return Setting(name, value.strip())
    return Setting(" or ".join(candidate.name for candidate in candidates), None)


def _one_of(setting: Setting, choices: tuple[str, ...], default: str) -> str:
    value = (setting.value or default).lower()
    if value not in choices:
        raise SettingsError(f"{setting.name} is {setting.value!r}. Use one of: {', '.join(choices)}.")
    return value


def _seconds(setting: Setting, default: float) -> float:
    try:
        seconds = float(setting.value or default)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise SettingsError(f"{setting.name} is {setting.value!r}. Use a number of seconds above 0.")
    return seconds


def _is_web_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def is_usable_key(key: str) -> bool:
    """Anything else can't go in a header, and the HTTP library's error would quote it."""
    return bool(re.fullmatch(r"[ -~]+", key))


def read_endpoint(
    role: Literal["JUDGE", "ORACLE"],
    env: Mapping[str, str],
    overrides: Overrides | None = None,
    default_model: str = DEFAULT_MODEL,
) -> Endpoint:
    found = {
        suffix: _lookup(env, overrides or {}, role, suffix)
        for suffix in ("MODEL", "BASE_URL", "API_KEY", "REASONING_EFFORT")
    }
    url, key = found["BASE_URL"], found["API_KEY"]
    if url.value and not _is_web_address(url.value):
        raise SettingsError(f"{url.name} is not an http(s) address. Write it like {OPENAI_URL}.")
    if key.value and not is_usable_key(key.value):
        raise SettingsError(f"{key.name} holds a line break or a non-ASCII character. Copy the key again.")
    return Endpoint(
        model=found["MODEL"].value or default_model,
        base_url=url.value or OPENAI_URL,
        api_key=key.value,
        effort=found["REASONING_EFFORT"].value,
        setting_names={suffix: setting.name for suffix, setting in found.items()},
    )


def read_judge_settings(
    env: Mapping[str, str],
    overrides: Overrides | None = None,
    *,
    custom_prompt: str | None = None,
    default_model: str = DEFAULT_MODEL,
    default_mode: str = "tolerant",
    max_retries: int | None = None,
) -> JudgeSettings:
    def lookup(suffix: str) -> Setting:
        return _lookup(env, overrides or {}, "JUDGE", suffix)

    mode = _one_of(lookup("MODE"), JUDGE_MODES, default_mode)
    if custom_prompt is not None and mode == "per-rubric":
        raise SettingsError(
            f"{lookup('MODE').name} is per-rubric, but a --judge-prompt is for one call. Use only one of them."
        )
    return JudgeSettings(
        endpoint=read_endpoint("JUDGE", env, overrides, default_model),
        mode=mode if custom_prompt is None else "custom",
        custom_prompt=custom_prompt,
        retry=RetryPolicy(_seconds(lookup("TIMEOUT_SEC"), DEFAULT_JUDGE_TIMEOUT_SEC), max_retries=max_retries),
    )


def zero_on_error(env: Mapping[str, str]) -> bool:
    return _one_of(_lookup(env, {}, "JUDGE", "ON_ERROR"), ("unscored", "zero"), "unscored") == "zero"


def shutdown_notice(model: str) -> str | None:
    family = re.sub(r"-\d{4}-\d\d-\d\d$", "", model.rpartition("/")[2])
    if family not in SHUTDOWN_DATES:
        return None
    return f"The announced shutdown of {family} is {SHUTDOWN_DATES[family]}; {CURRENT_MODEL} is current."
