"""How a worker process begins. This imports little, so that it takes effect before the slow imports."""

import os
import signal
import time
from threading import Thread


def attach(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere the parent's id says nothing, and an idle worker times out
        Thread(target=watch, daemon=True).start()
