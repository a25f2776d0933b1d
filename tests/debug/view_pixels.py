"""Counts the pixels of one colour in part of a picture from `tileemu view`.

Usage: view_pixels.py PICTURE RRGGBB X,Y,WIDTH,HEIGHT, with the part given on the 1600x900 page.
"""

import ctypes
import ctypes.util
import sys

import numpy


class Image(ctypes.Structure):
    """libpng's png_image."""

    _fields_ = [
        ("opaque", ctypes.c_void_p),
        *((name, ctypes.c_uint32) for name in "version width height format flags entries status".split()),
        ("message", ctypes.c_char * 64),
    ]


def read(path: str) -> numpy.ndarray:
    png = ctypes.CDLL(ctypes.util.find_library("png16") or "libpng16.so.16")
    image = Image(version=1)
    if png.png_image_begin_read_from_file(ctypes.byref(image), path.encode()):
        image.format = 2  # PNG_FORMAT_RGB
        pixels = numpy.empty((image.height, image.width, 3), numpy.uint8)
        if png.png_image_finish_read(ctypes.byref(image), None, ctypes.c_void_p(pixels.ctypes.data), 0, None):
            return pixels
    sys.exit(f"{path}: {image.message.decode()}")


picture = read(sys.argv[1])
x, y, width, height = (int(word) * picture.shape[1] // 1600 for word in sys.argv[3].split(","))
print((picture[y : y + height, x : x + width] == list(bytes.fromhex(sys.argv[2]))).all(axis=2).sum())
