"""What a user may name as FILE.py:NAME."""

import pytest

from spanbench.calling import plugins
from spanbench.errors import InputError


def test_an_onnx_session_is_a_model_and_a_number_is_not(tmp_path):
    path = tmp_path / "exported.py"
    path.write_text(
        "class InferenceSession:\n"
        "    def get_inputs(self): return []\n"
        "session, size = InferenceSession(), 3\n"
    )
    assert plugins.load(f"{path}:session").get_inputs() == []
    with pytest.raises(InputError, match="has no function 'size'"):
        plugins.load(f"{path}:size")
