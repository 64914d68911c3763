import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.helpers import python

ROOT = Path(__file__).parents[1]


def lend_compiled_kernels(installed):
    """Spare the wheel a compilation. numba takes its cache only for sources that are the same."""
    for cache in (ROOT / "hypembed").rglob("*.nb[ic]"):
        folder = installed / cache.parent.relative_to(ROOT)
        folder.mkdir(exist_ok=True)
        shutil.copy(cache, folder)
    for source in (installed / "hypembed").rglob("*.py"):
        shutil.copystat(ROOT / source.relative_to(installed), source)


def test_a_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(
        ROOT / "hypembed", source / "hypembed", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    lend_compiled_kernels(installed)

    code = """
import hypembed
found = hypembed.compare("mammals", "E2,H2", seeds=1, epochs=5, threads=1)
hypembed.write_report(found, "mammals.html")
print(hypembed.__file__, found.best)
"""
    assert python(code, cwd=installed) == f"{installed / 'hypembed' / '__init__.py'} H2"
    assert "H2" in (installed / "mammals.html").read_text(encoding="utf-8")
    assert (installed / "hypembed/py.typed").exists()
    assert "Princeton" in (installed / "hypembed/readers/data/WORDNET-LICENSE").read_text()
