"""fsel app"""

from argparse import Namespace

from fsel.errors import FselError


def app(given: Namespace) -> None:
    if given.port is not None and not 0 < given.port < 2**16:
        raise FselError(f"The port must be from 1 to 65535, not {given.port}.", "port")
    from fsel.dashboard.server import serve

    serve(given.port, not given.no_browser)
