"""A training run that writes into an output folder."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from accelerate import Accelerator
from accelerate.tracking import get_available_trackers

from ..errors import DiffRamanError
from ..io.files import PathLike, user_path
from ..saving.folders import LOGS, WORK, check_output_folder, claim
from .loop import Run


@contextmanager
def run_in(
    folder: PathLike,
    kind: str,
    *,
    seed: int = 0,
    resume: bool = False,
    checkpointing_steps: int = 500,
    mixed_precision: str | None = None,
    report_to: str | None = None,
    progress: bool = True,
    device: str | None = None,
) -> Iterator[Run]:
    """Yield a `Run` that checkpoints into `folder`. Train and save inside; then checkpoints go."""
    folder = user_path(folder)
    if checkpointing_steps < 1:
        raise DiffRamanError(f"checkpointing_steps must be 1 or more, not {checkpointing_steps}.")
    if report_to and report_to not in (trackers := list(map(str, get_available_trackers()))):
        raise DiffRamanError(f"The tracker {report_to} is not installed. These are: {trackers}.")
    # The precision is the run's own, as Accelerate would fix it for the rest of the process.
    accelerator = Accelerator(log_with=report_to, project_dir=str(folder / LOGS))
    checkpoints = folder / WORK / "checkpoints"
    check_output_folder(folder, kind)
    accelerator.wait_for_everyone()
    with ExitStack() as stack:
        if accelerator.is_main_process:
            stack.enter_context(claim(folder, kind))
            if not resume:
                shutil.rmtree(checkpoints, ignore_errors=True)
        accelerator.init_trackers("difframan")
        yield Run(
            seed,
            accelerator,
            checkpoints,
            checkpointing_steps,
            resume,
            progress,
            device,
            mixed_precision,
        )
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            shutil.rmtree(checkpoints, ignore_errors=True)
    accelerator.end_training()
