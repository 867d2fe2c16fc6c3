"""What figures and pages are told of models, which they do not import."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Labels:
    titles: dict[str, str] = field(default_factory=dict)  # of models and experiments
    full_steps: dict[str, int] = field(default_factory=dict)  # the paper's schedule
    beyond_paper: list[str] = field(default_factory=list)  # experiments to which it does not apply
