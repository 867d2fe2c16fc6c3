"""Before any job: does a kernel run on the GPU?"""

from spanbench.training.devices import prepare_device


def main() -> None:
    prepare_device("cuda")
