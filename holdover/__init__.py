"""Entry points: the hook client, the worker and the command line. Every hook imports this file, so it stays light."""

import os
import sys

__version__ = "0.3.0"

# Our other packages are inside this one in a wheel, and beside it in a checkout. They go before a project's hosts.py.
_bundled = os.path.join(__path__[0], "_packages")
sys.path.insert(0, _bundled if os.path.isdir(_bundled) else os.path.dirname(__path__[0]))
