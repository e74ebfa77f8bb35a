"""The parts that a plain install leaves out, as `pyproject.toml` declares them."""

from dataclasses import dataclass
from importlib.util import find_spec

from mailflare_services.model.errors import ProviderUnavailable


@dataclass(frozen=True)
class Extra:
    name: str
    feature: str
    modules: tuple[str, ...]

    def is_installed(self) -> bool:
        return all(find_spec(module) for module in self.modules)

    def advice(self) -> str:
        # Installing again removes each extra that is not named.
        names = ",".join(extra.name for extra in ALL if extra == self or extra.is_installed())
        return (
            f"{self.feature} needs the extra `{self.name}`; install Mailflare again with it, as in"
            f' `pipx install --force ".[{names}]"` in its folder, and start it again.'
        )

    def require(self) -> None:
        if not self.is_installed():
            raise ProviderUnavailable(self.advice())


MEANING = Extra("meaning", "Search by meaning", ("numpy", "onnxruntime", "tokenizers"))
OPENAI = Extra("openai", "A model on an OpenAI-compatible server", ("openai",))
SCRIPTS = Extra("scripts", "Running an agent's script", ("pydantic_monty",))
ALL = (MEANING, OPENAI, SCRIPTS)
