"""One recording's turn in a batch, wherever that runs."""

import errno
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from smd_core.api import Listener, Reading
from smd_core.audio.blocks import Audio, Damage, Floats, Pipe
from smd_core.batch.inputs import Recording
from smd_core.batch.ledger import Ledger, Origin, Outputs, Record
from smd_core.engine.levels import FRAME_RATE
from smd_core.errors import SmdError, UsageError
from smd_core.pipeline.model import Model

REPORT_EVERY = 0.2  # seconds


class NoRoomError(SmdError):
    """The output folder takes no more."""


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Blame the folder for the errors that only writing can cause."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
            raise
        raise NoRoomError(f"cannot write to {folder}: {error.strerror}") from error


class Job(NamedTuple):
    """`companion` is a file beside the recording that the outputs depend on."""

    recording: Recording
    origin: Origin
    companion: Path | None = None


class Progress(NamedTuple):
    """Seconds of one recording."""

    done: float
    total: float


class Outcome(NamedTuple):
    """`seconds` is the audio that was worked through, and `removed` counts earlier outputs."""

    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    failure: str | None = None
    removed: int = 0


Event = tuple[Job, Progress | Outcome]


class Tracker(Listener):
    """Reports how far a job is, now and then, and collects what the user should know."""

    def __init__(self, path: Path, passes: int, report: Callable[[Progress], object]) -> None:
        self.notes: list[str] = []
        self.seconds = self._total = 0.0
        self._path, self._passes, self._report = path, passes, report
        self._reported = time.monotonic()

    def opened(self, audio: Audio) -> None:
        self._total = audio.duration or 0.0

    def heard(self, levels: Floats) -> None:
        self.advance(len(levels) / FRAME_RATE)

    def damaged(self, damage: Damage) -> None:
        self.notes.append(damage.message(self._path))

    def advance(self, seconds: float) -> None:
        self.seconds += seconds / self._passes
        if time.monotonic() > self._reported + REPORT_EVERY:
            self._reported = time.monotonic()
            self._report(Progress(self.seconds, max(self.seconds, self._total)))


@dataclass(frozen=True)
class Turn:
    """What a task is given for one recording."""

    job: Job
    outputs: Outputs
    tracker: Tracker
    threads: int
    open_files: ExitStack = field(default_factory=ExitStack)

    def source(self) -> Path | Pipe:
        """The recording from its start."""
        recording = self.job.recording
        if recording.raw_rate is None:
            return recording.path
        return Pipe(self.open_files.enter_context(recording.path.open("rb")), recording.raw_rate)


@dataclass(frozen=True)
class Task(ABC):
    """What a command does with each recording. It is pickled once for each worker."""

    model: Model
    channel: int | None

    kind: ClassVar[str]
    is_corpus: ClassVar[bool] = False  # outputs are named by id, and make sense only together
    passes: ClassVar[int] = 1  # through the audio

    @abstractmethod
    def settings(self) -> object:
        """What else the outputs depend on, as values with a lasting `repr`."""

    @abstractmethod
    def run(self, turn: Turn) -> dict[str, Any]:
        """Write to `turn.outputs`, and return details for the record."""

    def reading(self, turn: Turn) -> Reading:
        return Reading(channel=self.channel, jobs=turn.threads, listener=turn.tracker)


@dataclass(frozen=True)
class Work:
    """What all the jobs of a run have in common."""

    task: Task
    ledger: Ledger
    staging: Path
    threads: int = 1

    def perform(self, job: Job, report: Callable[[Progress], object] = bool) -> Outcome:
        """Whatever goes wrong here is this recording's failure alone, but for a wrong call."""
        tracker = Tracker(job.recording.path, self.task.passes, report)
        try:
            with writing_to(self.ledger.folder), Outputs(self.staging) as outputs:
                turn = Turn(job, outputs, tracker, self.threads)
                with turn.open_files:
                    details = self.task.run(turn)
                record = Record(job.origin._replace(excerpt=job.recording.excerpt()), details)
                notes, removed = self.ledger.commit(record, outputs, as_one=self.task.is_corpus)
        except UsageError:
            raise
        except Exception as error:
            return Outcome(tracker.seconds, tuple(tracker.notes), failure(job.recording, error))
        return Outcome(tracker.seconds, (*tracker.notes, *notes), removed=removed)


def failure(recording: Recording, cause: Exception | str) -> str:
    """One line that starts with the recording's name, unless that is not at fault."""
    if isinstance(cause, NoRoomError):
        return f"{cause}; {recording.path} is not done"
    if isinstance(cause, OSError) and cause.strerror:
        cause = cause.strerror
    elif not isinstance(cause, SmdError | str):
        cause = f"{type(cause).__name__}: {cause}"
    unnamed = str(cause).removeprefix(f"{recording.path}: ").removeprefix("audio: ")
    return f"{recording.path}: {unnamed}"
