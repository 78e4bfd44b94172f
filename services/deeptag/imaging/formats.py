"""The formats that DeepTag reads, and how a file is recognised. Imports no decoder."""

import re
from dataclasses import dataclass
from pathlib import Path

SIGNATURE_BYTES = 64


@dataclass(frozen=True)
class Format:
    name: str
    media_type: str
    suffixes: str
    """Separated by spaces, the usual one first."""
    signature: bytes
    """A regular expression for the start of the file."""
    reader: str
    """The function that opens it, as `module:name` within `readers`."""


def _iso_brand(brands: bytes) -> bytes:
    return rb"....ftyp(?:....)*?(?:" + brands + rb")"


RAW = Format(
    "camera RAW",
    "image/x-dcraw",
    ".raw .3fr .arw .cr2 .cr3 .crw .dcr .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf .rw2 .rwl "
    ".sr2 .srf .srw",
    rb"II\*\0....(?:CR\x02|IIII)|II\x1a\0\0\0HEAPCCDR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|\0MRM|....ftypcrx ",
    "raw:RawSource",
)
# Only its tags tell a DNG, like most makers' RAW files, from a TIFF, so the TIFF reader hands them on.
DNG = Format("DNG", "image/x-adobe-dng", ".dng", rb"(?!)", "raw:RawSource")

FORMATS = (
    Format("JPEG", "image/jpeg", ".jpg .jpeg .jpe .jfif .mpo", rb"\xff\xd8\xff", "jpeg:JpegSource"),
    Format("PNG", "image/png", ".png", rb"\x89PNG\r\n\x1a\n", "vips:open_png"),
    RAW,
    DNG,
    Format("TIFF", "image/tiff", ".tif .tiff .ptif .btf .tf8", rb"II[*+]\0|MM\0[*+]", "tiff:open_tiff"),
    Format("WebP", "image/webp", ".webp", rb"RIFF....WEBP", "vips:WebpSource"),
    Format(
        "JPEG 2000", "image/jp2", ".jp2 .jpf .jpx", rb"\0\0\0\x0cjP  \r\n\x87\n", "jpeg2000:Jpeg2000Source"
    ),
    Format("JPEG 2000", "image/j2c", ".j2c .j2k .jpc", rb"\xff\x4f\xff\x51", "jpeg2000:Jpeg2000Source"),
    Format("AVIF", "image/avif", ".avif", _iso_brand(b"avif|avis"), "pillow:open_avif"),
    Format("HEIC", "image/heic", ".heic .heif .hif", _iso_brand(b"hei[cxms]|hev[cx]"), "heic:HeicSource"),
    Format("GIF", "image/gif", ".gif", rb"GIF8[79]a", "pillow:open_gif"),
    Format("BMP", "image/bmp", ".bmp", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", "pillow:open_bmp"),
)

IMAGE_SUFFIXES = frozenset(suffix for known in FORMATS for suffix in known.suffixes.split())

_LITTER = re.compile(
    r"\._.*|\.ds_store|\.appledouble|\.spotlight-v100|\.fseventsd|\.temporaryitems|\.trash(es|-\d+)?"
    r"|\.documentrevisions-v100|\.localized|__macosx|icon\r"
    r"|(eh)?thumbs\.db|desktop\.ini|\$recycle\.bin|recycler|system volume information"
    r"|@eadir|@recycle|@recently-snapshot|\.@__thumb|#recycle|#snapshot|\.snapshots?|lost\+found"
    r"|\.thumbnails|\.dtrash|\.bridge(cachet?|sort|labelsandratings)|\.?picasa\.ini|.*\.lrdata",
    re.IGNORECASE | re.DOTALL,
)


def format_of(start: bytes) -> Format | None:
    """The format of a file that begins with these `SIGNATURE_BYTES` bytes."""
    return next((known for known in FORMATS if re.match(known.signature, start, re.DOTALL)), None)


def has_image_signature(path: Path) -> bool:
    """Whether the file begins as an image does. One that cannot be read does not."""
    try:
        with path.open("rb") as file:
            return format_of(file.read(SIGNATURE_BYTES)) is not None
    except OSError:
        return False


def suffix_for(media_type: str) -> str:
    """The usual suffix, with its dot; `.bin` for a type that is not in the table."""
    return next((known.suffixes.split()[0] for known in FORMATS if known.media_type == media_type), ".bin")


def is_litter(name: str) -> bool:
    """Whether a file or folder of this name was left by a system or a photo browser."""
    return _LITTER.fullmatch(name) is not None
