"""Takes the manual's pictures from the demo. Name some scenes to take only those."""

import asyncio
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from docs.screenshots.painting import paint
from docs.screenshots.scenes import SCENES, Scene
from mailflare_services.demo.protected_samples import protected_samples
from mailflare_services.demo.stage import staged
from mailflare_services.home import Home
from mailflare_tui.runtime.invocation import program
from mailflare_tui.runtime.workspace import Workspace
from tests.support.app import running

IMAGES = Path(__file__).parents[1] / "images"


async def take(scene: Scene, home: Home) -> None:
    async with running(Workspace(home), size=scene.size) as person:
        await scene.play(person)
        await person.still_text()
        image = paint(person.app.screen._compositor.render_strips(), scene.size[0])
    small = image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(IMAGES / f"{scene.name}.png", optimize=True)


def copy_store(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def main(names: list[str]) -> None:
    if unknown := set(names) - SCENES.keys():
        sys.exit(f"There is no scene {', '.join(unknown)}; choose from {', '.join(SCENES)}.")
    os.environ.pop("NO_COLOR", None)
    with TemporaryDirectory(prefix="mailflare-demo-") as folder:
        os.environ["MAILFLARE_HOME"] = folder
        home = Home.at(Path(folder))
        with staged(home) as stage, protected_samples(home, stage.imap):
            subprocess.run([*program(), "sync"], check=True)
            copy_store(home.database, untouched := home.data / "untouched.db")
            for name in names or SCENES:
                copy_store(untouched, home.database)
                asyncio.run(take(SCENES[name], home))
                print(f"docs/images/{name}.png")


if __name__ == "__main__":
    main(sys.argv[1:])
