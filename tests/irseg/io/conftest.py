import struct

import pytest


@pytest.fixture
def odd_exif():
    """A make, orientation 6, and a resolution and an exposure time that are text where the standard has fractions."""
    entries = (271, 2, 4, b"Cam\0"), (274, 3, 1, b"\6\0\0\0"), (33434, 2, 3, b"72\0\0"), (282, 2, 3, b"72\0\0")
    return b"Exif\0\0II*\0\x08\0\0\0\4\0" + b"".join(struct.pack("<HHI4s", *entry) for entry in entries) + bytes(4)
