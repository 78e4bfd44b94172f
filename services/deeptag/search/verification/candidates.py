"""Which images are compared with an image: its nearest by cosine, and its nearest by keypoint words.

The cosine finds pictures with few keypoints, and other shots. Words find the turned, cropped and mounted
copies that an embedding loses among look-alikes. Neither count includes the image or its identical files.
There is no cut-off: a turned copy can have a cosine below 0.3, and each backbone has its own range.
"""

NEIGHBOURS = 12
WORD_NEIGHBOURS = 5
