import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.kit import Figure


def row(figure: Figure) -> str:
    ratio = ""
    if figure.baseline:
        ratio = f"{figure.value / figure.baseline:.2f} × {figure.baseline_name} ({figure.baseline:.1f})"
    holds = "yes" if figure.value <= figure.limit else f"**no** {figure.why_missed}".strip()
    return f"| {figure.name} | {figure.value:.1f} {figure.unit} | {ratio} | {figure.limit:.1f} | {holds} |"


def main() -> int:
    found = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    print("| Figure | Measured | Against the baseline | Target | Holds |\n|---|---|---|---|---|")
    missed = False
    for name in sys.argv[1:] or [name for name in found if name != "__main__"]:
        for figure in getattr(import_module(f"benchmarks.{name}"), "measure", list)():
            print(row(figure), flush=True)
            missed |= figure.value > figure.limit
    return int(missed)


sys.exit(main())
