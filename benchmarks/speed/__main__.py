"""`make bench`. Steps can be run singly while tuning; later ones use what earlier ones left."""

import argparse
import compileall
import json
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.speed import peers, product
from benchmarks.speed.measures import STEPS, Bench
from benchmarks.speed.report import NOT_MEASURED, Report, p95
from benchmarks.speed.server import served

ROOT = Path(__file__).parents[2]


def main() -> None:
    steps = {step.__name__: step for step in STEPS}
    parser = argparse.ArgumentParser(prog="make bench ARGS=…", description=__doc__)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "mailflare-bench"))
    parser.add_argument("--mail", type=Path, help="the folder of the Maildirs, if not WORK/mail")
    parser.add_argument("--program", type=Path, default=product.program, help="another release")
    parser.add_argument("--small", type=int, default=20_000)
    parser.add_argument("--large", type=int, default=200_000, help="0 leaves it out")
    parser.add_argument("--runs", type=int, default=7, help="of what takes seconds")
    parser.add_argument("--slow-runs", type=int, default=1, help="of what takes minutes")
    parser.add_argument("--only", nargs="+", choices=steps, default=list(steps))
    parser.add_argument("--skip", nargs="+", choices=steps, default=[])
    parser.add_argument("--idle-seconds", type=int, default=600)
    parser.add_argument(
        "--publish", action="store_true", help="rewrite the table and chart in docs"
    )
    options = parser.parse_args()

    if missing := peers.missing_packages():
        sys.exit(f"The benchmark needs Debian packages: apt-get install {' '.join(missing)}")
    sizes, work = {"small": options.small, "large": options.large}, options.work.absolute()
    mail = (options.mail or work / "mail").absolute()
    work.mkdir(parents=True, exist_ok=True)
    product.program = options.program.absolute()

    # An installed Mailflare has its bytecode, so the one in this checkout gets it too.
    for source in ("mailflare_tui", "widgets", "services", "mcp_bridge"):
        compileall.compile_dir(ROOT / source, quiet=1)
    saved = work / "samples.json"
    by_step = json.loads(saved.read_text()) if saved.exists() else {}
    failed = []
    with served(work, mail, [size for size in sizes.values() if size]) as users:
        mailboxes = {label: users[f"m{size}"] for label, size in sizes.items() if size}
        mailboxes["thread"] = users["thread"]
        for name in (name for name in options.only if name not in options.skip):
            bench = Bench(work, mailboxes, options.runs, options.slow_runs, options.idle_seconds)
            if not _run(steps[name], bench):
                failed.append(name)
            by_step[name] = bench.samples
            saved.write_text(json.dumps(by_step))

    if options.publish or options.only == list(steps):
        samples = {key: values for step in by_step.values() for key, values in step.items()}
        report = Report(samples, sizes)
        print(tables := report.markdown(peers.versions()))
        if options.publish:
            _publish(tables, report.chart())
    if failed:
        sys.exit(f"These steps failed, and left rows not measured: {' '.join(failed)}")


def _run(step: Callable[[Bench], None], bench: Bench) -> bool:
    """Returns whether the step succeeded. What it had measured before a failure is kept."""
    print(f"{step.__name__}…", file=sys.stderr)
    began, succeeded = time.monotonic(), True
    try:
        step(bench)
    except Exception:
        traceback.print_exc()
        succeeded = False
    for key, values in bench.samples.items():
        spread = f"{min(values):.3f} to {max(values):.3f}"
        if key.startswith("keys"):
            spread += f", p95 {p95(values):.1f}"
        print(f"  {key}: {median(values):.3f} ({spread})", file=sys.stderr)
    print(f"  The step took {time.monotonic() - began:.0f} s.", file=sys.stderr)
    return succeeded


def _publish(tables: str, chart: str) -> None:
    if NOT_MEASURED in tables:
        sys.exit("Nothing was published: some rows are not measured. Run their steps first.")
    page, mark = ROOT / "docs/performance.md", "<!-- make bench -->"
    before, _, after = page.read_text(encoding="utf-8").split(mark)
    page.write_text(f"{before}{mark}\n{tables}\n{mark}{after}", encoding="utf-8")
    (ROOT / "docs/images/performance.svg").write_text(chart, encoding="utf-8")


if __name__ == "__main__":
    main()
