"""What Snakemake starts for each job: hand it to the worker, wait, and exit as the job did.

With no worker, as on a cluster's node, this process becomes the job. It imports next to nothing,
since it starts a thousand times in a run.
"""

import marshal
import os
import socket
import sys


def main(arguments: list[str]) -> int:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect("\0" + os.environ["SPANBENCH_WORKER"])
    except (KeyError, OSError):
        os.execv(sys.executable, [sys.executable, "-uP", "-m", "spanbench.workflow", *arguments])
    request = marshal.dumps((arguments, dict(os.environ)))
    socket.send_fds(connection, [len(request).to_bytes(8)], [1, 2])
    connection.sendall(request)
    code = int(connection.recv(8) or -9)  # no answer: the worker was killed, and the job with it
    if code < 0:
        print(
            f"error: the job was killed by signal {-code}" + ", or ran out of memory" * (code == -9)
        )
    return code % 256


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
