"""OpenCV on one thread. Import it where it is used: it loads slowly, and small upright pictures need none."""

import cv2

__all__ = ["cv2"]

cv2.setNumThreads(1)
