import os
import random
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from morphemb import MorphembError
from morphemb.runtime.output_checks import check_standard_output
from morphemb.runtime.outputs import (
    claim_output,
    read_consistently,
    remove_folder,
    replacing_file,
    staged_file,
    staged_folder,
)
from morphemb.runtime.ownership import users_files
from morphemb.runtime.scratch import scratch_folder
from morphemb.runtime.storage import artefact_kind, write_manifest

STORED = Path(__file__).parents[1] / "stored" / "v1"
RELEASED = sorted(path.parent for path in STORED.glob("*/manifest.json")) + sorted(
    path.parent for path in STORED.glob("defaults/*/manifest.json")
)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, text="old", force=False, kind="thing", **keywords):
    with staged_folder(path, force, kind=kind, **keywords) as folder:
        (folder / "inner").mkdir()
        for name in ("a", "inner/b"):
            (folder / name).write_text(text)
        write_manifest(folder, kind, 1, {})


def read(path):
    return Path(path, "a").read_text(), Path(path, "inner/b").read_text()


def write(path, text="old", force=False, **keywords):
    with staged_file(path, force, **keywords) as staging:
        staging.write_text(text)


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def die_in_a_child(action):
    """`action` must end by os._exit, which, like SIGKILL, runs no clean-up."""
    if (child := os.fork()) == 0:
        try:
            action()
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_an_interrupted_write_keeps_the_earlier_output_and_leaves_nothing():
    save("folder"), write("file")
    with pytest.raises(KeyboardInterrupt), staged_folder("folder", True, kind="thing") as folder:
        (folder / "a").write_text("new")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), staged_file("file", True) as file:
        file.write_text("new")
        raise KeyboardInterrupt
    assert (names(), read("folder"), Path("file").read_text()) == (["file", "folder"], ("old", "old"), "old")


def test_only_force_replaces_and_only_the_same_kind():
    Path("m").mkdir()
    save("m")
    with pytest.raises(MorphembError, match="--force"):
        save("m", "new")
    with pytest.raises(MorphembError, match="is a thing folder"):
        save("m", "new", True, kind="other")
    save("m", "new", True)
    assert (names(), read("m")) == (["m"], ("new", "new"))


def test_a_name_taken_during_the_work_is_not_replaced():
    with pytest.raises(MorphembError, match="exists"), staged_file("out") as staging:
        staging.write_text("ours")
        Path("out").write_text("theirs")
    save("m")
    with pytest.raises(MorphembError, match="holds late"), staged_folder("m", True, kind="thing"):
        Path("m/late").write_text("theirs")
    assert Path("out").read_text() == Path("m/late").read_text() == "theirs"


@pytest.mark.parametrize("released", RELEASED, ids=lambda path: str(path.relative_to(STORED)))
def test_a_released_folder_is_replaced_unless_the_user_put_anything_in_it(released):
    folder, kind, rng = Path(shutil.copytree(released, "m")), artefact_kind(released), random.Random(released.name)
    for place in [folder, *filter(Path.is_dir, sorted(folder.rglob("*")))]:
        for name in ("NOTES.md", ".gitignore", "mine.npy", "lemmas.txt", "vectors", "source"):
            if not (own := place / name).exists():
                rng.choice([own.touch, own.mkdir, lambda own=own: own.symlink_to(released)])()
                with pytest.raises(MorphembError, match=f"holds {own.relative_to(folder)},"):
                    save(folder, force=True, kind=kind)
                (own.unlink if own.is_symlink() or own.is_file() else own.rmdir)()
    (folder / ".DS_Store").touch()
    save(folder, "new", True, kind)
    assert names(folder) == ["a", "inner", "manifest.json"]


def test_a_users_model_inside_a_translator_is_theirs():
    shutil.copytree(STORED / "translator", "m")
    shutil.copytree(STORED / "vectors", "m/vectors")
    assert Path("m/vectors/words.txt") in users_files(Path("m"))


def test_a_folder_of_empty_folders_is_not_ours():
    Path("project/results").mkdir(parents=True)
    with pytest.raises(MorphembError, match="not made by morphemb"):
        save("project", force=True)


def test_a_checkpoint_that_holds_a_users_file_is_not_removed():
    save("m"), write("m/notes")
    with pytest.raises(MorphembError, match="holds notes"):
        remove_folder("m", kind="thing")
    Path("m/notes").unlink()
    remove_folder("m", kind="thing")
    assert names() == []


def test_an_input_is_never_replaced_by_any_of_its_names(monkeypatch):
    for folder in ("data", "links"):
        Path(folder).mkdir()
    write("data/text")
    os.link("data/text", "hard")
    Path("soft").symlink_to("data/text")
    Path("links/soft").symlink_to("../data/text")
    with Path("data/text").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        for output in ("data/text", "data/../data/text", "hard", "soft"):
            for source in ("data/text", Path("hard"), "soft", "data", "links", "-", file):
                with pytest.raises(MorphembError, match="input"):
                    write(output, "new", True, inputs=[None, ("missing", [source]), 3])
    assert Path("data/text").read_text() == "old"
    write("data/new", inputs=["data"])


def test_a_folder_that_is_or_holds_an_input_is_not_replaced():
    save("m")
    Path("link").symlink_to("m/inner/b")
    for source in ("m", "m/inner", "m/a", "link"):
        with pytest.raises(MorphembError, match="input"):
            save("m", "new", True, inputs=[source])
    save("m", "new", True, inputs=["."])


def test_standard_output_may_not_go_to_an_input(monkeypatch):
    Path("data").mkdir()
    with Path("data/text").open("a") as file:
        monkeypatch.setattr(sys, "stdout", file)
        check_standard_output(["elsewhere"])
        for source in ("data", "data/text"):
            with pytest.raises(MorphembError, match="standard output"):
                check_standard_output([source])


def test_the_parts_of_an_artefact_are_not_outputs_but_other_names_in_it_are():
    shutil.copytree(STORED / "bilingual", "m")
    for part in ("m/manifest.json", "m/source_closeness.npy", "m/source/vectors.npy"):
        with pytest.raises(MorphembError, match="is a part of"):
            write(part, force=True)
    with pytest.raises(MorphembError, match="is a part of"):
        save("m/source", force=True, kind="vectors")
    write("m/source/words.vec"), write("m/source/words.vec", "new", True, inputs=["m"])
    assert Path("m/source/words.vec").read_text() == "new"


def test_places_that_cannot_be_written_are_refused_before_the_work(monkeypatch):
    Path("loop").symlink_to("loop")
    Path("mount").mkdir()
    os.mkfifo("pipe")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [SimpleNamespace(mountpoint=os.path.realpath("mount"))])
    for path, kind, cause in [
        (".", "thing", "running in"),
        ("..", "thing", "running in"),
        ("mount", "thing", "such as mount/thing"),
        ("loop", "thing", "symbolic links"),
        ("loop/x", None, "symbolic links"),
        ("no/such", None, "folder no does not exist"),
        ("x" * 300, None, "too long"),
        ("pipe", None, "not an ordinary file"),
        ("mount", None, "not an ordinary file"),
        ("pipe", "thing", "is a file"),
        ("-", "thing", "standard output"),
        ("-", None, "standard output"),
        ("", None, "must be the name"),
    ]:
        with pytest.raises(MorphembError, match=cause), claim_output(path, True, kind=kind):
            pytest.fail(f"{path} was accepted")
    with pytest.raises(MorphembError, match="MB free"), claim_output("big", size=10**18):
        pytest.fail("no disk is so large")
    assert names() == ["loop", "mount", "pipe"]


def test_a_second_run_to_one_output_is_refused_at_once():
    with ThreadPoolExecutor(1) as other, claim_output("m", kind="thing"):
        with pytest.raises(MorphembError, match="Another run"):
            other.submit(save, "./m").result()
        save("m")
    assert names() == ["m"]


def test_writers_of_our_own_files_take_turns():
    path = Path("count")
    path.write_text("0")

    def add_one(_):
        with replacing_file(path) as staging:
            staging.write_text(str(int(path.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(20)))
    assert (names(), path.read_text()) == (["count"], "20")


def test_modes_and_symbolic_links_are_kept():
    save("m"), write("file")
    modes = {"file": 0o600, "m": 0o700, "m/a": 0o400, "m/inner": 0o750, "m/inner/b": 0o640}
    for name, mode in modes.items():
        Path(name).chmod(mode)
    Path("link").symlink_to("m")
    save("link", "new", True)
    with staged_file("file", True) as staging:
        staging.write_text("new")
        assert stat.S_IMODE(staging.parent.stat().st_mode) == 0o700
    assert {name: stat.S_IMODE(Path(name).stat().st_mode) for name in modes} == modes
    assert Path("link").is_symlink() and read("m") == ("new", "new")


@pytest.mark.parametrize("make", [save, write])
def test_everything_is_flushed_before_it_has_its_name_and_the_name_after(make, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append((os.fstat(file).st_ino, Path("m").exists())))
    make("m")
    parts = [Path("m"), *Path("m").rglob("*")]
    assert set(flushed) == {(part.stat().st_ino, False) for part in parts} | {(Path().stat().st_ino, True)}


def test_a_full_disk_is_named():
    with pytest.raises(OSError, match="No space left on device: 'm'"), staged_folder("m", kind="thing"):
        raise OSError("5714 requested and 5104 written")


def test_a_closed_pipe_never_passes_for_success():
    with pytest.raises(MorphembError, match="before out was finished"), staged_file("out"):
        raise BrokenPipeError


@pytest.mark.parametrize("renames", range(4))
def test_a_writer_killed_at_any_rename_leaves_one_whole_folder(renames):
    save("m")

    def save_and_die():
        rename, left = Path.rename, iter(range(renames))

        def rename_or_die(path, target):
            return os._exit(0) if next(left, None) is None else rename(path, target)

        Path.rename, shutil.rmtree = rename_or_die, lambda *args, **keywords: os._exit(0)
        save("m", "new", True)

    die_in_a_child(save_and_die)
    assert read_consistently("m", lambda: read("m")) == (("old",) * 2 if renames < 2 else ("new",) * 2)
    save("m", "newest", True)
    assert names() == ["m"]


def test_the_temporary_files_of_a_killed_writers_library_are_cleared_too():
    save("m")

    def write_and_die():
        with replacing_file(Path("m/a")) as staging:
            staging.with_name(".tmpAb12Cd").touch()
            os._exit(0)

    die_in_a_child(write_and_die)
    assert list(users_files(Path("m"))) == []
    with replacing_file(Path("m/a")) as staging:
        staging.touch()
    assert names("m") == ["a", "inner", "manifest.json"]


def test_a_reader_gets_one_whole_folder_while_it_is_replaced():
    save("m", "0")
    with ThreadPoolExecutor(1) as pool:
        saving, seen = pool.submit(lambda: [save("m", str(number), True) for number in range(1, 40)]), set()
        while not saving.done():
            seen.add(read_consistently("m", lambda: read("m")))
        saving.result()
    assert len(seen) > 1 and all(first == second for first, second in seen)


def test_a_read_that_a_save_overtook_is_repeated_and_other_failures_are_not():
    save("m")

    def read_slowly():
        first = Path("m/a").read_text()
        if first == "old":
            save("m", "new", True)
        return first, Path("m/inner/b").read_text()

    assert read_consistently("m", read_slowly) == ("new", "new")
    with pytest.raises(FileNotFoundError):
        read_consistently("absent", lambda: read("absent"))


def test_scratch_left_by_a_killed_run_is_cleared_and_scratch_in_use_is_not():
    def work_and_die():
        with scratch_folder(Path()) as folder:
            (folder / "corpus").touch()
            os._exit(0)

    Path("morphemb-scratch-mine").mkdir()
    with scratch_folder(Path()) as in_use:
        die_in_a_child(work_and_die)
        assert len(list(Path().glob("*/corpus"))) == 1
        with scratch_folder(Path()):
            assert in_use.is_dir() and not list(Path().glob("*/corpus"))
    assert names() == ["morphemb-scratch-mine"]
