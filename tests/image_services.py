"""An Image API service that grants what the specification lets its info.json promise, and nothing else."""

import math

from tests.sites import Answer, jpeg


class ImageService:
    def __init__(self, site, name, picture, version=3, level=1, sizes=(), tiles=None, **limits):
        self.picture, self.version, self.level, self.tiles, self.limits = (
            picture,
            version,
            level,
            tiles,
            limits,
        )
        self.sizes = [(width, math.ceil(width * picture.height / picture.width)) for width in sizes]
        self.url = site.serve(f"/{name}/", self).rstrip("/")
        self.granted, self.refused = [], []

    def reference(self):
        if self.version == 3:
            return {"id": self.url, "type": "ImageService3", "profile": f"level{self.level}"}
        return {"@id": self.url, "profile": self._profile()}

    def _profile(self):
        if self.version == 1:
            return f"http://library.stanford.edu/iiif/image-api/1.1/compliance.html#level{self.level}"
        return f"http://iiif.io/api/image/2/level{self.level}.json"

    def _info(self):
        info = self.reference() | {"width": self.picture.width, "height": self.picture.height}
        info["@context"] = f"http://iiif.io/api/image/{self.version}/context.json"
        info |= (
            {"sizes": [{"width": width, "height": height} for width, height in self.sizes]}
            if self.sizes
            else {}
        )
        info |= {"tiles": [self.tiles]} if self.tiles else {}
        return info | ({"profile": [self._profile(), self.limits]} if self.version == 2 else self.limits)

    def __call__(self, call):
        asked = call.path.split("/", 2)[2]
        if asked == "info.json":
            return self._info()
        region, size, ending = asked.split("/", 2)
        picture = ending == ("0/native.jpg" if self.version == 1 else "0/default.jpg") and self._cut(
            region, size
        )
        (self.granted if picture else self.refused).append(f"{region}/{size}")
        return jpeg(picture) if picture else Answer(status=404)

    def _cut(self, region, size):
        x, y, width, height = (0, 0, *self.picture.size) if region == "full" else map(int, region.split(","))
        part = self.picture.crop((x, y, x + width, y + height))
        factors = self.tiles["scaleFactors"] if self.tiles else []
        ready = [
            (math.ceil(width / f), math.ceil(height / f))
            for f in factors
            if self._is_tile(x, y, width, height, f)
        ]
        for ready_size in ready + (self.sizes if region == "full" else []):
            if size == (f"{ready_size[0]},{ready_size[1]}" if self.version == 3 else f"{ready_size[0]},"):
                return part.resize(ready_size)
        if (
            region == "full"
            and size == ("max" if self.version == 3 else "full")
            and (self.level or not self.tiles)
        ):
            return self._within_limits(part)
        if self.level and size.endswith(",") and int(size[:-1]) <= width:
            return self._within_limits(
                part.resize((int(size[:-1]), math.ceil(int(size[:-1]) * height / width)))
            )
        return None

    def _is_tile(self, x, y, width, height, factor):
        step = self.tiles["width"] * factor
        whole = (min(step, self.picture.width - x), min(step, self.picture.height - y))
        return x % step == y % step == 0 and (width, height) == whole

    def _within_limits(self, picture):
        widest = self.limits.get("maxWidth", math.inf)
        fits = picture.width <= widest and picture.height <= self.limits.get("maxHeight", widest)
        return picture if fits and math.prod(picture.size) <= self.limits.get("maxArea", math.inf) else None
