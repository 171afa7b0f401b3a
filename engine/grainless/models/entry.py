"""What is shown of a model, and which tasks it serves. No torch."""

from dataclasses import dataclass
from enum import Enum

from grainless.core.errors import GrainlessError


class Group(Enum):
    """In the order that they are listed. Each value is a heading."""

    DEFAULT = "Grainless"
    PAPER = "The DnCNN paper"
    OWN = "Your own"
    IMPORTED = "Imported"


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    """A few words for a menu."""
    purpose: str
    group: Group
    tasks: tuple[str, ...] = ()
    takes_noise: bool = False
    raw_only: bool = False
    bundled: bool = False
    can_be_tuned: bool = False

    @property
    def main_task(self) -> str:
        """What the model does when no task is named."""
        return self.tasks[0]

    def serves(self, task: str, is_raw: bool = False) -> bool:
        return task in self.tasks and (is_raw or not self.raw_only)

    def check_task(self, task: str, is_raw: bool = False) -> None:
        if self.serves(task, is_raw):
            return
        if task in self.tasks:
            raise GrainlessError(f"The model {self.name} is for RAW files only. Choose another model.")
        raise GrainlessError(
            f"The model {self.name} is for {' and '.join(self.tasks)}, not for {task}. "
            "Choose another task or model."
        )
