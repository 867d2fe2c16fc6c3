"""Display names and the paper's step counts, for titles and captions.

The workflow looks these up and hands them over, so that drawing never has to import a model.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Labels:
    titles: dict[str, str] = field(default_factory=dict)  # such as "deeponet": "DeepONet"
    full_steps: dict[str, int] = field(default_factory=dict)  # a run with fewer is called reduced
    beyond_paper: list[str] = field(default_factory=list)  # experiments where none is called that
