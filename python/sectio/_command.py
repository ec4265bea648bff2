"""The `sectio` command."""

import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from . import _native

# A cluster's jobs start the same script in the same interpreter, and so have the same plugins.
_native.declare_program(_native.__file__, [sys.executable, *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]])


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs the whole command line with the plugins declared so far, and exits with its status."""
    # Python's own handler would only take note of Ctrl-C.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.stdout.flush()
    status = _native.main(["sectio", *(sys.argv[1:] if arguments is None else arguments)])
    signal.signal(signal.SIGINT, handler)
    sys.exit(status)
