"""What Snakemake starts for each job: hand it to the worker, wait, and exit as the job did.

With no worker, as on a cluster's node, this process becomes the job. It imports next to nothing,
since it starts a thousand times in a run.
"""

import contextlib
import marshal
import os
import socket
import sys

_SIGKILL = 9


def main(arguments: list[str]) -> int:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect("\0" + os.environ["SPANBENCH_WORKER"])
    except (KeyError, OSError):
        os.execv(
            sys.executable, [sys.executable, "-uP", "-m", "spanbench.bench.workflow", *arguments]
        )
    request = marshal.dumps((arguments, dict(os.environ)))
    socket.send_fds(connection, [len(request).to_bytes(8)], [1, 2])
    connection.sendall(request)
    with connection.makefile("rb") as answers:
        group, ending = answers.readline(), answers.readline()
    if group and not ending:  # the worker was killed, and cannot end what the job has started
        with contextlib.suppress(ProcessLookupError):
            os.killpg(int(group), _SIGKILL)
    code = int(ending or -_SIGKILL)
    if code < 0:
        other_cause = ", or ran out of memory" if code == -_SIGKILL else ""
        print(f"error: the job was killed by signal {-code}{other_cause}")
    return code % 256


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
