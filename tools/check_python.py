"""Refuse a Python that the kit does not support, before anything is downloaded."""

import platform
import sys

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit(
        "dialogkit needs Python 3.11 to 3.14, and this is " + sys.version.split()[0] + ". "
        "Name another, as in: make lab PYTHON=python3.13. Or use conda, as the README says."
    )

is_recent_mac = platform.machine() == "arm64" and platform.mac_ver()[0] >= "14"
if sys.platform == "darwin" and sys.version_info[:2] == (3, 14) and not is_recent_mac:
    sys.exit(
        "The encoder's runtime has no build for Python 3.14 on this Mac. "
        "Name another, as in: make lab PYTHON=python3.13."
    )
