"""One training run, from checking its output to saving its model, so that no finished work is lost on the way."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from morphemb.embeddings.objectives.objective import Objective
from morphemb.embeddings.training.checkpoints import KIND as CHECKPOINT_KIND
from morphemb.embeddings.training.checkpoints import Checkpoints
from morphemb.embeddings.training.loop import JobRunner
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.output_checks import require_room
from morphemb.runtime.outputs import claim_output, remove_folder
from morphemb.runtime.progress import hiding_notes, note, progress_bar, showing_notes
from morphemb.runtime.resumable import ResumableLoop, resumable
from morphemb.runtime.storage import StrPath
from morphemb.runtime.workers import Workers, join_workers
from morphemb.vectors.bilingual import BilingualVectors
from morphemb.vectors.vectors import Vectors

Result = TypeVar("Result", Vectors, BilingualVectors)


@dataclass(frozen=True)
class Run:
    """Where and how training runs. None of it is a setting of the model. Only the first worker has any folders."""

    threads: int
    workers: Workers
    progress: bool
    output: StrPath | None = None
    force: bool = False
    checkpoints: Checkpoints | None = None
    resume: bool = False
    # The checkpoint beside the output is removed at the end. One that the caller named is theirs.
    owns_checkpoints: bool = False

    def train(
        self,
        objectives: Sequence[Objective],
        epochs: int,
        signature: Mapping[str, Any],
        model_bytes: int,
        result_type: type[Result],
        finish: Callable[[np.ndarray], Result],
        check: Callable[[np.ndarray], None],
    ) -> Result:
        """Run every job, make the model from the losses [objective, epoch], and save it if there is an output.

        `signature` tells this run from any other. `check` may refuse the final losses, and then no checkpoint is left.
        """
        self.workers.check_agreement(signature)
        if self.output is not None:
            require_room(self.output, model_bytes)
        runner = JobRunner(objectives, epochs, self.threads, self.workers)
        state = _State(runner, signature, keep_free=model_bytes if self.owns_checkpoints else 0)
        checkpoints = self.checkpoints
        if checkpoints and self.resume and checkpoints.exists and state.restore(checkpoints):
            return self._publish(result_type, checkpoints)
        note(f"The weights take {sum(table.nbytes for table in runner.tables) / 1e6:,.0f} MB.")

        save = partial(state.save, checkpoints) if checkpoints else None
        with resumable(save, self.workers, checkpoints.minutes if checkpoints else 0, self._advice) as loop:
            try:
                self._optimize(runner, loop, check)
            finally:
                state.keep_free = 0
            state.has_tables = False
            state.model = model = finish(runner.losses())
            self._save(model, loop)
        return model

    def _optimize(self, runner: JobRunner, loop: ResumableLoop, check: Callable[[np.ndarray], None]) -> None:
        with (
            runner.synchronized(),
            progress_bar("Training", runner.tokens_left(), "tokens", self.progress) as advance,
        ):

            def step() -> None:
                runner.step(advance)
                if runner.is_finished():
                    check(runner.losses())

            loop.run(step, runner.is_finished)

    @property
    def _advice(self) -> str:
        same = "The same command with --resume" if self.owns_checkpoints else "The same call"
        return f"{same} goes on from {self.checkpoints.folder}." if self.checkpoints else ""

    def _save(self, model: Vectors | BilingualVectors, loop: ResumableLoop) -> None:
        if self.output is None:
            return
        try:
            model.save(self.output, self.force)
        except (OSError, MorphembError) as error:
            reason = f"Cannot write {self.output}: {error.strerror or error}." if isinstance(error, OSError) else error
            rescue = self._rescue(model, loop)
            loop.done()
            raise MorphembError(f"{' '.join(str(reason).splitlines())}\n{rescue}") from error
        loop.done()
        self._remove_checkpoint()

    def _rescue(self, model: Vectors | BilingualVectors, loop: ResumableLoop) -> str:
        """Put a model that could not be saved wherever it fits, and say where."""
        if self.checkpoints and loop.checkpoint():
            return f"The finished model is in {self.checkpoints.model_folder}. {self._advice}"
        folder = None
        try:
            folder = Path(tempfile.mkdtemp(prefix="rescued-morphemb-"))
            model.save(folder / "model")
        except (OSError, MorphembError):
            if folder:
                shutil.rmtree(folder, ignore_errors=True)
            has_earlier = self.checkpoints and self.checkpoints.exists
            return f"The model fits in no temporary folder either. {self._advice if has_earlier else ''}".strip()
        return f"The finished model is in {folder / 'model'} instead. Move it from there."

    def _publish(self, result_type: type[Result], checkpoints: Checkpoints) -> Result:
        """The model that an earlier run finished and left in its checkpoint."""
        if self.output is None:
            return result_type.load(checkpoints.model_folder)
        result_type.load(checkpoints.model_folder).save(self.output, self.force)
        self._remove_checkpoint()
        return result_type.load(self.output)

    def _remove_checkpoint(self) -> None:
        if self.owns_checkpoints and self.checkpoints and self.checkpoints.exists:
            remove_folder(self.checkpoints.folder, kind=CHECKPOINT_KIND)


@dataclass
class _State:
    """What a checkpoint would hold now. Making the model uses up the tables."""

    runner: JobRunner
    signature: Mapping[str, Any]
    # While training goes on, a checkpoint must not take the room that the model will need.
    keep_free: int
    has_tables: bool = True
    model: Vectors | BilingualVectors | None = None

    def save(self, checkpoints: Checkpoints) -> None:
        if self.has_tables:
            checkpoints.save_tables(self.signature, self.runner.position, self.runner.tables, self.keep_free)
        elif self.model is not None:
            with checkpoints.writing(self.signature, self.runner.position, 0) as staging:
                self.model.save(staging / checkpoints.model_folder.name)
        else:
            raise MorphembError("the weights were already being made into vectors.")

    def restore(self, checkpoints: Checkpoints) -> bool:
        """Load the checkpoint, and say whether it holds a finished model."""
        runner = self.runner
        runner.position = checkpoints.load_position(self.signature, runner.position)
        note(f"Resuming at {runner.position.rounds_done / runner.total_rounds:.0%}.")
        if not checkpoints.model_folder.exists():
            checkpoints.load_tables(runner.tables)
            return False
        if runner.workers.size > 1:
            raise MorphembError(f"The run in {checkpoints.folder} has finished. Resume it in one process to save it.")
        return True


@contextmanager
def open_run(
    kind: str,
    inputs: object,
    *,
    output: StrPath | None = None,
    force: bool = False,
    resume: bool = False,
    checkpoint: StrPath | Checkpoints | None = None,
    checkpoint_minutes: float | None = None,
    distributed: bool = False,
    threads: int | None = None,
    progress: bool = False,
) -> Iterator[Run]:
    """Check and claim the output, an artefact of this kind, and the checkpoint's folder, before any work."""
    workers = join_workers() if distributed else Workers()
    run = Run(workers.threads(threads), workers, progress and workers.is_first)
    with showing_notes(progress), hiding_notes(not workers.is_first), ExitStack() as claims:
        if not workers.is_first:
            yield run
            return
        owned = checkpoint is None and output is not None
        if output is not None:
            final = claims.enter_context(claim_output(output, force, kind=kind, inputs=inputs))
            checkpoint = checkpoint or final.with_name(f"{final.name}.checkpoint")
        elif resume and checkpoint is None:
            raise MorphembError("resume=True needs the `output` or the `checkpoint` of the run that was stopped.")
        if checkpoint is not None:
            checkpoint = checkpoint if isinstance(checkpoint, Checkpoints) else Checkpoints(checkpoint)
            if checkpoint_minutes is not None:
                checkpoint = replace(checkpoint, minutes=checkpoint_minutes)
            folder = claims.enter_context(claim_output(checkpoint.folder, True, kind=CHECKPOINT_KIND, inputs=inputs))
            if output is not None and (folder.is_relative_to(final) or final.is_relative_to(folder)):
                raise MorphembError("The checkpoint and the output need separate folders.")
            if owned and checkpoint.exists and not (resume or force):
                raise MorphembError(f"{folder} holds an unfinished run. Use --resume, or --force to start again.")
        yield replace(
            run, output=output, force=force, checkpoints=checkpoint, resume=resume or not owned, owns_checkpoints=owned
        )
