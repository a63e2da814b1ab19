"""`python -m irseg`."""

import sys

from irseg.cli import main

sys.exit(main())
