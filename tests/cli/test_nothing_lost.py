"""No command loses an input, an older file or its own work, whatever happens to its output.

The commands and their outputs are found in the app, so a new one is tested without being listed.
Only a kind of argument that no other command has needs an entry in the tables below.
"""

import errno
import inspect
import io
import itertools
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

import pytest
import typer

import hypembed as he
from hypembed.cli import app
from hypembed.cli.output import forgiving_stderr
from hypembed.cli.writing import Output, outputs_of

resource = pytest.importorskip("resource")

COMMANDS = {command.name: command.callback for command in app.registered_commands}
PARSERS = typer.main.get_command(app).commands
WRITERS = [name for name, command in COMMANDS.items() if outputs_of(command)]
# The paths that are read and never written. Any other must be marked as an `Output`.
INPUTS = {
    *("model", "file", "beside", "witness", "root"),
    *("classes", "features", "labels", "pairs", "sample", "sample_file"),
    *("earlier", "new_terms", "checked"),
}
# What each parameter is given: these only where it is required, and the next ones always.
REQUIRED = {"model": "model.npz", "file": "vectors.tsv", "dataset": "blocks:40,2", "name": "a"}
USUAL = {"graph": "edges.tsv", "space": "H2", "spaces": "E2"}
BRIEFLY = {"epochs": 1, "seeds": 1, "steps": 1, "threads": 1, "tuples": 100}
OWN_VALUES = {
    "extend": {"graph": "grown.tsv"},
    "bound": {"loss": "hinge"},
    # Both targets are out of reach, so the measurements end after eight runs.
    "samples": {"loss": "hinge", "measure": True, "least_map": 1, "seeds": None},
    "crossover": {"graph": "tree:1,3", "measure": True, "space": "E2", "seeds": None},
    "certify": {"model": "model.npz"},
    "is-a": {"child": "a", "parent": "b", "graph": "chain.tsv"},
    "classify": {"labels": "classes.tsv"},
    "gnn": {"model": "sgc"},
}
SUFFIXES = {Output.FIGURE: ".svg", Output.REPORT: ".html", Output.TABLE: ".csv", Output.FOLDER: ""}
OLD = b"an older file"

pytestmark = [
    pytest.mark.filterwarnings("default::hypembed.HypembedWarning"),
    pytest.mark.usefixtures("brief_runs"),
]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    names = "abcdefghijké"
    rows = [f"{names[row]}\t{names[row - step]}\n" for row in range(12) for step in (1, 2)]
    (folder / "edges.tsv").write_text("".join(rows), "utf-8")
    (folder / "chain.tsv").write_text("".join(rows[2::2]), "utf-8")
    (folder / "grown.tsv").write_text("".join(rows) + "a\tnew\n", "utf-8")
    (folder / "classes.tsv").write_text("name\tclass\na\tx\nb\tx\nf\ty\ng\ty\nh\ty\n", "utf-8")
    model = he.fit(folder / "edges.tsv", "H2", loss="hinge", epochs=1, threads=1)
    he.save(model, folder / "model.npz")
    he.export(model, folder / "vectors.tsv")
    return folder


@pytest.fixture(autouse=True)
def in_scratch_folder(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "work"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


def output_paths(name):
    outputs = outputs_of(COMMANDS[name]).items()
    return {key: Path(f"out-{key}{SUFFIXES.get(kind, '.npz')}") for key, kind in outputs}


def input_paths(name):
    return {
        key
        for key, parameter in inspect.signature(COMMANDS[name]).parameters.items()
        for kind in get_args(parameter.annotation)[:1]
        if Path in (kind, *get_args(kind)) and key not in output_paths(name)
    }


def command_line(name, **changes):
    """A quick run of the command that writes all that it can."""
    values = USUAL | BRIEFLY | OWN_VALUES.get(name, {}) | output_paths(name) | changes
    words = [name]
    for parameter in PARSERS[name].params:
        if values.get(parameter.name) is True:
            words += parameter.opts[:1]
        elif values.get(parameter.name) is not None or parameter.required:
            flag = parameter.opts[:1] if parameter.param_type_name == "option" else []
            words += [*flag, (REQUIRED | values)[parameter.name]]
    return words


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def write_older_files(name):
    """Fill the outputs that are replaced. A checkpoint or a folder is resumed or added to."""
    kinds = outputs_of(COMMANDS[name])
    resumed = (Output.CHECKPOINT, Output.FOLDER)
    paths = [path for key, path in output_paths(name).items() if kinds[key] not in resumed]
    for path in paths:
        path.write_bytes(OLD)
    return paths


def assert_one_error(outcome, message):
    assert outcome.status == 1, outcome.err
    assert outcome.err.count("error: ") == 1
    assert message in outcome.err.splitlines()[-1]


@contextmanager
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w", encoding="ascii") as stream:
        yield stream


@contextmanager
def files_limited_to(size):
    """What `ulimit -f` does: every write past this size fails, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.MonkeyPatch.context() as patch:
        # An import would store its bytecode cut short, which breaks that module for good.
        patch.setattr(sys, "dont_write_bytecode", True)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def fail_call(monkeypatch, function, number):
    """Make this call of a function of `os` find the disk full."""
    real, calls = getattr(os, function), itertools.count(1)

    def failing(*arguments):
        if next(calls) == number:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, function, failing)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_path_is_marked_as_an_output_or_known_as_an_input(name):
    assert input_paths(name) - INPUTS == set()


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_a_closed_pipe_costs_no_file_and_a_full_disk_no_older_one(name, run, monkeypatch):
    # No stream here is a terminal, so no command may draw a bar.
    monkeypatch.setattr("hypembed.support.progress.Progress", None)
    inputs, replaced = files(), write_older_files(name)
    with closed_pipe() as out, closed_pipe() as err, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        assert run(*command_line(name)).status == 0
    written = files()
    assert all(written[path] not in (OLD, b"") for path in replaced)
    assert written.items() >= inputs.items()
    tops = {Path(path.parts[0]) for path in written.keys() - inputs.keys()}
    assert tops == set(output_paths(name).values())
    if not replaced:
        return

    # The checkpoint and the stored runs now spare the training, so the last writes are reached.
    write_older_files(name)
    before = files()
    with files_limited_to(20):
        outcome = run(*command_line(name))
    assert_one_error(outcome, "File too large")
    assert files() == before


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
def test_no_output_may_be_an_input_or_another_output(name, run):
    outputs, kinds, before = output_paths(name), outputs_of(COMMANDS[name]), files()
    single = [key for key in outputs if kinds[key] is not Output.FOLDER]
    graphs = {"graph"} & inspect.signature(COMMANDS[name]).parameters.keys()
    for key, source in itertools.product(single, input_paths(name) | graphs):
        outputs[key].symlink_to("edges.tsv")
        words = command_line(name, **{"graph": "karate", source: "edges.tsv"})
        assert_one_error(run(*words), "is also an input")
        outputs[key].unlink()
    for key, other in itertools.permutations(single, 2):
        assert_one_error(run(*command_line(name, **{key: outputs[other]})), "named twice")
    assert files() == before


def test_an_input_is_known_through_a_redirection_an_option_or_a_folder(run, monkeypatch):
    shutil.copy("edges.tsv", "a")
    Path("splits/links-0").mkdir(parents=True)
    run("split", "lesmis", "splits/links-0/train.tsv", "test.tsv")
    before = files()
    with open("edges.tsv", encoding="utf-8") as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert_one_error(run("split", "-", "edges.tsv", "test.tsv"), "edges.tsv is named twice")
    assert_one_error(run("embed", "karate", "--validation", "a", "--out", "a"), "a is named twice")
    again = command_line("compare", graph="splits/links-0/train.tsv", splits="splits")
    assert_one_error(run(*again), "train.tsv is named twice")
    assert files() == before


def test_a_file_that_a_reader_finds_by_itself_is_an_input_too(run):
    Path("nodes.dmp").write_text("1\t|\t1\t|\tno rank\t|\n2\t|\t1\t|\tgenus\t|\n")
    Path("names.dmp").write_text("2\t|\tRosa\t|\t\t|\tscientific name\t|\n")
    before = files()
    assert_one_error(run("tree", "nodes.dmp", "--out", "names.dmp"), "is also an input")
    assert files() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "number"), [("fsync", 1), ("fsync", 2), *(("replace", n) for n in (1, 2, 3, 4))]
)
def test_two_files_are_replaced_together_or_not_at_all(function, number, run, monkeypatch):
    write_older_files("split")
    before = files()
    fail_call(monkeypatch, function, number)
    assert_one_error(run(*command_line("split")), "make room")
    assert files() == before


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".csv"])
def test_an_export_that_lacks_only_its_last_byte_replaces_nothing(suffix, run):
    path = Path(f"points{suffix}")
    run("export", "model.npz", path)
    whole = path.read_bytes()
    with files_limited_to(len(whole) - 1):
        assert_one_error(run("export", "model.npz", path), "File too large")
    assert path.read_bytes() == whole


@pytest.mark.slow
def test_a_pdf_that_does_not_fit_gives_one_message(run):
    with files_limited_to(1000):
        assert_one_error(run("plot", "model.npz", "--out", "model.pdf"), "File too large")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["embed", "extend", "tree", "certify", "predict"])
def test_a_model_that_cannot_be_written_goes_to_a_temporary_folder(name, run, monkeypatch):
    fail_call(monkeypatch, "fsync", 1)
    outcome = run(*command_line(name, checkpoint=None))
    (spare,) = Path.cwd().parent.glob("hypembed-*/out-*.npz")
    assert_one_error(outcome, f"The model is in {spare}")
    assert "a" in he.load(spare).names


@pytest.mark.slow
def test_links_are_printed_though_their_model_cannot_be_saved_anywhere(run):
    with files_limited_to(20):
        outcome = run("predict", "edges.tsv", "--model", "degree", "--save", "rule.npz", "--json")
    assert_one_error(outcome, "File too large")
    assert outcome.out.count('"score"') == 10


@pytest.mark.slow
def test_a_result_is_printed_though_its_figure_is_not_written(run):
    with files_limited_to(20):
        outcome = run(*command_line("gnn"))
    assert_one_error(outcome, "File too large")
    assert "test accuracy" in outcome.out


def test_results_are_printed_after_the_files_are_in_place(run, monkeypatch):
    class Watching(io.StringIO):
        def write(self, text):
            assert all(path.exists() for path in output_paths("split").values())
            return super().write(text)

    monkeypatch.setattr(sys, "stdout", printed := Watching())
    run(*command_line("split"))
    assert "taken" in printed.getvalue()


def test_a_character_that_the_output_lacks_is_spelt_as_its_code(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run("neighbors", "model.npz", "a", "-k", 11).status == 0
    assert b"\\xe9" in stream.buffer.getvalue()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no full device")
def test_results_that_find_the_disk_full_give_one_message(run, monkeypatch):
    with open("/dev/full", "w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        assert_one_error(run("info", "karate"), "cannot write to standard output (No space left")


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_running_out_of_memory_gives_one_message(error, run, monkeypatch):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("hypembed.readers.summary.describe", fail)
    assert_one_error(run("info", "karate"), "ran out of memory")


def test_a_bug_keeps_its_traceback(run, monkeypatch):
    monkeypatch.setattr("hypembed.readers.summary.describe", None)
    with pytest.raises(TypeError):
        run("info", "karate")


def test_the_memory_guard_reads_the_limit_of_the_process(run, monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (10**8, resource.RLIM_INFINITY))
    outcome = run("embed", "tree:10,3", "--space", "E3000")
    assert_one_error(outcome, "this process's limit (ulimit) is 0.1 GB")


def test_a_note_after_standard_error_was_closed_is_dropped(monkeypatch):
    stream = io.StringIO()
    monkeypatch.setattr(sys, "stderr", stream)
    with forgiving_stderr():
        kept = sys.stderr
    stream.close()
    assert kept.write("late") == 4
    assert not kept.isatty()
