"""The `downslope` command, which is the same code as the one that Cargo builds."""

import signal
import sys

from ._native import _command


def main() -> int:
    # Python's own handler would only set a flag, which the command never reads.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _command(["downslope", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
