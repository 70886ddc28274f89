"""Progress bars. They appear on standard error if it is a terminal, once the work has taken a second."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

import wordmover as wm
from wordmover._cli.terminal import console
from wordmover._support.wording import escape_controls

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY = 1.0  # seconds of work before a bar appears


def progress_bars() -> AbstractContextManager[None]:
    return wm.show_progress(_Bars().show) if sys.stderr.isatty() else nullcontext()


class _Bars:
    """Shows one bar at a time. While a job has a bar, the steps inside it get none."""

    def __init__(self) -> None:
        self._busy = threading.Lock()

    @contextmanager
    def show(self, description: str, total: int | None) -> Iterator[Callable[[int], None]]:
        if not self._busy.acquire(blocking=False):
            yield lambda amount: None
            return
        bar = _new_bar(total)
        task = bar.add_task(escape_controls(description), total=total)
        timer = threading.Timer(_DELAY, bar.start)
        timer.daemon = True
        try:
            timer.start()
            yield lambda amount: bar.advance(task, amount)
        finally:
            timer.cancel()
            timer.join()
            bar.live.stop()
            self._busy.release()


def _new_bar(total: int | None) -> Progress:
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn() if total else progress.TextColumn("{task.completed:,.0f}"),
        progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
