"""The `warmline` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would have to wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["warmline", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
