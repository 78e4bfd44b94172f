"""A worker process: calls arrive pickled on standard input, and answers leave on standard output."""

import os
import pickle
import signal
import sys
import traceback

from deeptag.core.errors import explained_error


def serve(niceness: int) -> None:
    # A service manager may send SIGTERM to every process; the parent decides when this one stops.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(niceness)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # A library that prints must not write into the answers.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    calls = os.fdopen(sys.stdin.fileno(), "rb")
    answer: tuple[object, Exception | None]
    while calls.peek(1):
        function, arguments = pickle.load(calls)
        try:
            answer = (function(*arguments), None)
        except Exception as error:
            answer = (None, explained_error(error) or RuntimeError(traceback.format_exc()))
        try:
            pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
        except BrokenPipeError:
            return


if __name__ == "__main__":
    serve(int(sys.argv[1]))
    os._exit(0)
