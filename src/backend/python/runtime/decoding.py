"""Decodes files and `data:` URLs: images, cubemaps, volumes, NumPy arrays and WAV audio."""

from base64 import b64decode
from io import BytesIO
from typing import Any

import numpy as np

from .audio import _decode_wav

_SUPPORTED_FORMATS = "Python decodes images, .npy arrays, .bin volumes and WAV audio"


def _read_source(source: Any) -> bytes:
    if isinstance(source, str) and source.startswith("data:"):
        _, separator, encoded = source.partition(";base64,")
        if not separator:
            raise ValueError("the data: URL is not Base64")
        return b64decode(encoded)
    if isinstance(source, str) and ("://" in source or source.startswith("//")):
        raise ValueError("URLs are not fetched: download the file, and pass it with --channel or `channels`")
    with open(source, "rb") as file:
        return file.read()


def _decode_volume(content: bytes) -> Any:
    width, height, depth, component_count = np.frombuffer(content.ljust(20), "<u4", 4, 4).tolist()
    if component_count not in (1, 4) or len(content) != 20 + width * height * depth * component_count:
        raise ValueError("the file is not an 8-bit volume in Shadertoy's .bin format")
    return np.frombuffer(content, np.uint8, offset=20).reshape(depth, height, width, component_count)


def _decode_image(content: bytes) -> Any:
    """RGBA, top row first, after the EXIF orientation. As in a browser, integer samples are reduced to 8 bits."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        image = ImageOps.exif_transpose(Image.open(BytesIO(content)))
    except UnidentifiedImageError:
        raise ValueError(
            f"unsupported file format. {_SUPPORTED_FORMATS}: convert other audio to WAV, "
            "and pass video in `channels` as a function of time that returns a frame"
        ) from None
    except (Image.DecompressionBombError, OSError, SyntaxError) as error:
        raise ValueError(str(error)) from None
    if image.mode[0] not in "IF":
        return np.asarray(image.convert("RGBA"))
    # Pillow's own conversion clips 16-bit and float gray levels to 255.
    levels = np.asarray(image)
    is_opaque = levels != image.info.get("transparency", np.nan)
    if image.mode == "F":
        return np.stack([levels, levels, levels, is_opaque], -1)
    gray = np.rint(levels / 257).clip(0, 255)
    return np.stack([gray, gray, gray, 255 * is_opaque], -1).astype(np.uint8)


def _split_cube_faces(image: Any) -> Any:
    """A row or column of six squares gives the faces. From any other image, every face gets the central square."""
    height, width, _ = image.shape
    if width == 6 * height or height == 6 * width:
        return np.stack(np.split(image, 6, axis=int(width > height)))
    side = height if height < width else width
    return np.stack([image[(height - side) // 2 :, (width - side) // 2 :][:side, :side]] * 6)


def _decode(source: Any, kind: str) -> Any:
    """An array or an `_AudioTrack`, for a texture of `kind`."""
    try:
        content = _read_source(source)
        if content.startswith(b"\x93NUMPY"):
            return np.load(BytesIO(content))
        if kind == "volume" or content.startswith(b"BIN"):
            if kind != "volume":
                raise ValueError(f"a volume cannot be bound to a {kind} texture")
            return _decode_volume(content)
        if content[8:12] == b"WAVE" and kind == "flat":
            return _decode_wav(content)
        image = _decode_image(content)
        return image if kind == "flat" else _split_cube_faces(image)
    except ValueError as error:
        name = f"the embedded {source[5:60].split(';')[0]} file" if str(source).startswith("data:") else source
        raise ValueError(f"cannot read {name}: {error}") from None
