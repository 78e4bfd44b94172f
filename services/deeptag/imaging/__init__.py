"""From a file to upright sRGB pixels, and the previews that are kept of them."""
