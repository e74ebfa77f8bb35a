"""Where the embedding model's files are, and which ones the default model has."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from mailflare_services.config import extras
from mailflare_services.config.search_settings import DEFAULT_MODEL, SearchSettings
from mailflare_services.model.errors import ProviderUnavailable
from mailflare_services.model.text import readable_size

TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""The names under which weights are looked for, the preferred first."""


class ModelUnavailable(ProviderUnavailable):
    """The embedding model is missing, cannot be fetched or does not run."""


@dataclass(frozen=True)
class Pinned:
    size: int
    sha256: str


DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_FILES = {
    TOKENIZER: Pinned(711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    WEIGHTS[0]: Pinned(
        22_972_370, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
    ),
}


@dataclass(frozen=True)
class Model:
    """A model whose files are on this computer, with the settings that shape its vectors."""

    tokenizer: Path
    weights: Path
    settings: SearchSettings
    id: str
    """Differs whenever the vectors would."""


def require_runtime() -> None:
    if not extras.MEANING.is_installed():
        raise ModelUnavailable(extras.MEANING.advice())


def is_folder(settings: SearchSettings) -> bool:
    return Path(settings.model).is_absolute()


def folder(data: Path, settings: SearchSettings) -> Path:
    """`data` is the folder that holds the store."""
    if is_folder(settings):
        return Path(settings.model)
    return data / "models" / settings.model.replace("/", "--")


def find(data: Path, settings: SearchSettings) -> Model | None:
    home = folder(data, settings)
    weights = next((home / name for name in WEIGHTS if (home / name).is_file()), None)
    if weights is None or not (home / TOKENIZER).is_file():
        return None
    # Hashing the weights would take too long for a check that runs every few seconds.
    shape = settings.model, weights.stat().st_size, settings.pooling, settings.passage_prefix
    id = hashlib.sha256(repr(shape).encode()).hexdigest()[:12]
    return Model(home / TOKENIZER, weights, settings, id)


def require(data: Path, settings: SearchSettings) -> Model:
    require_runtime()
    if model := find(data, settings):
        return model
    if is_folder(settings):
        raise ModelUnavailable(
            f"{settings.model} holds no {TOKENIZER} and model.onnx; correct `model` in [search]."
        )
    raise ModelUnavailable("The model for meaning is not here yet; `mailflare index` fetches it.")


def download_description(settings: SearchSettings) -> str:
    """What turning meaning on will fetch, for the person to agree to. Empty for a folder."""
    if is_folder(settings):
        return ""
    size = readable_size(sum(file.size for file in DEFAULT_FILES.values()))
    known = f" ({size})" if settings.model == DEFAULT_MODEL else ""
    return f"the model {settings.model}{known} from huggingface.co"
