"""The wheel, the sdist and a git URL each give an install that works. This downloads packages."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME

pytestmark = pytest.mark.skipif(not os.environ.get("WORDMOVER_TEST_ALL"), reason="set WORDMOVER_TEST_ALL")

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
# Without its capabilities root obeys file modes too, and can still reach a Python in its own home.
UNPRIVILEGED = (
    ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.name == "posix" and os.geteuid() == 0 else []
)


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


class Environment:
    """A clean environment with the base dependencies, and a user who works outside the checkout."""

    def __init__(self, folder, wheel):
        self.bin, self.home = folder / "venv/bin", folder / "home"
        self.home.mkdir()
        run(*UV, "venv", "--python", sys.executable, folder / "venv")
        run(*UV, "pip", "install", "--python", self.bin / "python", wheel)
        (self.package,) = folder.glob("venv/lib/*/site-packages/wordmover")

    def install(self, source):
        pip = [sys.executable, "-m", "pip", "--python", self.bin / "python"]
        run(*pip, "install", "--quiet", "--no-deps", "--no-compile", "--force-reinstall", source)
        for path in self.package.rglob("*.py"):
            os.utime(path, (1e9, 1e9))  # so that equal sources are compiled only once

    def user(self, program, *arguments):
        """Run a program while the package cannot be written to."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PYTHON", "NUMBA", "WORDMOVER", "XDG"))
        }
        run("chmod", "-R", "a-w", self.package)
        try:
            return subprocess.run(
                [*UNPRIVILEGED, self.bin / program, *arguments],
                cwd=self.home,
                env=kept | {"HOME": str(self.home), "HF_HOME": HF_HOME},
                capture_output=True,
                text=True,
            )
        finally:
            run("chmod", "-R", "u+w", self.package)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree, as a commit would hold it."""
    folder = tmp_path_factory.mktemp("clone")
    git = ["git", "--git-dir", folder / ".git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", "init", "--quiet", folder)
    run(*git, "--work-tree", ROOT, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "Snapshot", cwd=folder)
    run(*git, "checkout-index", "--all", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sources(clone, tmp_path_factory):
    built = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--python", sys.executable, "--wheel", "--sdist", "--out-dir", built, clone)
    (wheel,), (sdist,) = built.glob("*.whl"), built.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{clone.as_uri()}"}


@pytest.fixture(scope="module")
def environment(sources, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("user"), sources["wheel"])


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_an_install_searches_without_writing_to_the_package(environment, sources, clone, source):
    environment.install(sources[source])
    shutil.copy(ROOT / "examples/sample.txt", environment.home)
    writing = environment.user("python", "-c", "import wordmover; open(wordmover.__path__[0] + '/new', 'w')")
    assert f"Permission denied: '{environment.package}/new'" in writing.stderr

    search = environment.user("wordmover", "search", "sample.txt", "a puppy leaps over a fence", "-k", "1")
    assert search.returncode == 0, search.stderr
    assert "A brown dog jumps over a wooden gate." in search.stdout

    installed = files_in(environment.package)
    assert installed == files_in(clone / "src/wordmover")
    assert {
        Path("py.typed"),
        Path("_pages/assets/page.css"),
        Path("_pages/assets/page.js"),
    } <= installed


def test_the_base_install_has_no_pytorch(environment):
    assert "No module named 'torch'" in environment.user("python", "-c", "import torch").stderr


def test_the_gensim_and_pyemd_adapters_need_no_extra(environment):
    result = environment.user("python", "-c", "from wordmover.integrations import gensim, pyemd")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("extra", "program"),
    [
        ("cjk", "wordmover.Mover({'a': [1]}, language='zh')"),
        ("langchain", "import wordmover.integrations.langchain"),
        ("llama-index", "import wordmover.integrations.llama_index"),
        ("serve", "import wordmover.service"),
        ("sklearn", "wordmover.Classifier(wordmover.Mover({'a': [1]})).fit(['a', 'a a'], [1, 2])"),
        ("pandas", "wordmover.solve([1], [1], [[0]]).to_frame()"),
        ("plots", "import wordmover.plots"),
        ("sklearn", "import wordmover.integrations.sklearn"),
        ("spacy", "import wordmover.integrations.spacy"),
        (
            "transformers",
            "wordmover.Mover('sentence-transformers/all-MiniLM-L6-v2', layer=1).distance('a', 'b')",
        ),
    ],
)
def test_a_missing_extra_names_its_install_command(environment, extra, program):
    result = environment.user("python", "-c", f"import wordmover; {program}")
    assert result.stderr.rstrip().endswith(f'pip install ".[{extra}]"'), result.stderr


def test_the_sdist_holds_the_licence_docs_and_tests(sources):
    with tarfile.open(sources["sdist"]) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"LICENSE", "README.md", "docs/migrating.md", "examples/sample.txt", "tests/helpers.py"} <= names
