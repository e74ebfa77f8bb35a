import os
import plistlib
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from mailflare_services.assistant import providers
from mailflare_services.config import extras
from mailflare_services.config.assistant_settings import AssistantSettings
from mailflare_services.config.search_settings import SearchSettings
from mailflare_services.model.errors import ProviderUnavailable
from mailflare_services.search.meaning import download, model_files
from mailflare_tui.cli import health, launcher
from tests.support.store import client, run_cli

ROOT = Path(__file__).parents[2]
IMPORT = re.compile(r"(?m)^ *(?:from (?=\S+ import )|import )(\w+)")
AWKWARD = {"MAILFLARE_HOME": '/home/ana/100% "my" $mail\\'}


def test_what_is_imported_is_declared_and_the_reverse():
    def normal(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-").removesuffix("-client")

    config = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project, modules = config["project"], set()
    for package in config["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        for file in (ROOT / package).rglob("*.py"):
            modules.update(IMPORT.findall(file.read_text()))
    distributions = packages_distributions()
    imported = {normal(name) for module in modules for name in distributions.get(module, ())}
    optional = project["optional-dependencies"]
    names = [extra.name for extra in extras.ALL]
    declared = [*project["dependencies"], *(needed for name in names for needed in optional[name])]

    assert list(optional) == [*names, "all"]
    assert optional["all"] == [f"mailflare[{','.join(names)}]"]
    assert set(map(normal, declared)) == (imported | {"chardet"}) - {"mailflare"}


@pytest.fixture
def plain_install(monkeypatch):
    for extra in extras.ALL:
        for module in extra.modules:
            monkeypatch.setitem(sys.modules, module, None)


def test_the_advice_keeps_the_extras_that_are_installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)

    assert '".[meaning,scripts]"' in extras.SCRIPTS.advice()


def test_without_its_extra_a_script_names_it(workspace, plain_install):
    with pytest.raises(ProviderUnavailable, match=r"\.\[scripts\]"):
        workspace.toolbox.call(client(), "run_script", {"code": "print(1)"})


async def test_without_its_extra_an_openai_model_names_it(plain_install):
    settings = AssistantSettings(provider="openai", url="https://llm.invalid/v1", model="small")

    with pytest.raises(ProviderUnavailable, match=r"\.\[openai\]"):
        async with providers.connect(settings):
            pass


def test_doctor_lists_the_extras_and_fails_for_one_in_use(workspace, plain_install):
    settings = workspace.settings.model_copy(update={"search": SearchSettings(meaning=True)})

    meaning, openai, scripts = health.check_extras(settings)

    assert meaning.level == "FAIL" and ".[meaning]" in meaning.text
    assert openai.level == scripts.level == "ok"
    assert "`scripts` is not installed" in scripts.text


def test_without_its_extra_meaning_names_it_and_fetches_nothing(tmp_path, plain_install):
    settings = SearchSettings(meaning=True)

    with pytest.raises(model_files.ModelUnavailable, match=r"\.\[meaning\]"):
        model_files.require(tmp_path, settings)
    with pytest.raises(model_files.ModelUnavailable, match=r"\.\[meaning\]"):
        download.ensure(tmp_path, settings, print)
    assert not (tmp_path / "models").exists()


def test_the_launchd_agent_starts_this_installation_on_this_home(workspace):
    agent = plistlib.loads(run_cli(workspace.home, "launcher", "launchd").stdout.encode())

    program, *arguments = agent["ProgramArguments"]
    assert os.access(program, os.X_OK) and Path(program).is_absolute()
    assert arguments[-2:] == ["sync", "--watch"]
    assert agent["EnvironmentVariables"]["MAILFLARE_HOME"] == str(workspace.home.data)


def test_the_systemd_unit_quotes_its_values():
    lines = launcher.systemd_unit(["/my tools/mailflare"], AWKWARD).splitlines()

    assert 'ExecStart="/my tools/mailflare" sync --watch' in lines
    assert r'Environment="MAILFLARE_HOME=/home/ana/100%% \"my\" $mail\\"' in lines


def test_the_desktop_entry_quotes_only_what_needs_it():
    lines = launcher.desktop_entry(["/bin/mailflare"], AWKWARD).splitlines()

    command = r'Exec=env "MAILFLARE_HOME=/home/ana/100%% \\"my\\" \\$mail\\\\" /bin/mailflare %u'
    assert command in lines
    assert "MimeType=x-scheme-handler/mailto;" in lines
