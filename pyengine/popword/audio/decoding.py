"""Files and pipes to blocks of floats, through FFmpeg."""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from popword.audio.formats import RAW_ENCODINGS, Decoded, RawFormat
from popword.audio.inputs import Input, Pipe, raise_if_interrupted
from popword.audio.wav import refuse_big_endian, without_trailing_tags
from popword.errors import AudioError
from popword.files import HEADERLESS_SUFFIXES, PathLike

# Each of these holds its own audio. A playlist would have FFmpeg open whatever it names.
_CONTAINERS = "aac,aiff,amr,asf,au,caf,flac,ircam,matroska,mov,mp3,nistsphere,ogg,voc,w64,wav,wv"
_MOST_CHANNELS = 64
_FILE_BLOCK = 1 << 16
_PIPE_BLOCK = 1 << 10  # a pipe may be live, so do not wait for much


@contextmanager
def decode(path: PathLike | int, raw: RawFormat | None) -> Iterator[Decoded]:
    """`path` may be a file descriptor."""
    if raw and raw.encoding not in RAW_ENCODINGS:
        raise AudioError(f"the raw format is one of {', '.join(RAW_ENCODINGS)}")
    if raw and not 1 <= raw.channels <= _MOST_CHANNELS:
        raise AudioError(f"headerless PCM has 1 to {_MOST_CHANNELS} channels")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(io.FileIO(path, closefd=not isinstance(path, int)))
        except OSError as error:
            raise AudioError(error.strerror) from error
        regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)  # Windows calls a pipe seekable
        source, size = (file, _FILE_BLOCK) if regular else (Pipe(file), _PIPE_BLOCK)
        named_raw = not isinstance(path, int) and Path(path).suffix.lower() in HEADERLESS_SUFFIXES
        container = stack.enter_context(_open(source, raw, named_raw, size))
        if not container.streams.audio or not container.streams.audio[0].codec_context:
            raise AudioError("it has no audio track that can be decoded")
        codec, frames = container.streams.audio[0].codec_context, _frames(container, source)
        if not (first := next(frames, None)):
            raise AudioError("it is empty" if raw else "its header gives it no audio")
        yield Decoded(
            raw.rate if raw else first.rate,
            codec.name in ("pcm_u8", "pcm_s8"),
            _blocks(first, frames, size, padded=bool(raw and raw.encoding.startswith("s24_32"))),
            _rate_before_opus(codec),
        )


def _open(source: Input, raw: RawFormat | None, named_raw: bool, size: int) -> Any:
    demuxer = raw.encoding.replace("s24_32", "s32") if raw else None
    options = {
        # Samples can look like an MP3's header.
        "format_whitelist": demuxer or ("wav" if named_raw else _CONTAINERS),
        "protocol_whitelist": "none",
        "analyzeduration": "1",
        "max_probe_packets": "1",
        "ignore_length": "1",
        "max_size": str(2 * size),
    }
    if raw:  # FFmpeg uses this rate only to cut the samples into tenths of a second
        options |= {"sample_rate": str(10 * size), "ch_layout": f"{raw.channels}C"}
    try:
        return av.open(source, "r", demuxer, container_options=options, metadata_errors="replace")
    except (av.FFmpegError, OSError) as error:
        raise_if_interrupted(source)
        refuse_big_endian(source)
        if named_raw and not raw:
            cause = "headerless PCM needs its format and rate: give --raw and --rate"
        else:
            cause = "cannot be read as audio: it is damaged, or of no known format."
            cause += " A pipe cannot carry M4A or CAF." * isinstance(source, Pipe)
            cause += " If it is PCM with no header, give --raw and --rate." * (not raw)
        raise AudioError(cause) from error


def _rate_before_opus(codec: Any) -> int | None:
    """Opus is decoded at 48 kHz, and its header tells what it was made from."""
    header = codec.extradata if codec.name == "opus" else None
    return int.from_bytes(header[12:16], "little") or None if header else None


def _frames(container: Any, source: Input) -> Iterator[Any]:
    stream = container.streams.audio[0]
    codec, packets = stream.codec_context, container.demux(stream)
    if container.format.name == "wav":
        refuse_big_endian(source)
        packets = without_trailing_tags(packets, source)
    # What fails in these is no damage: a tag between joined files, AMR's silence, half a sample.
    has_gaps = container.format.name in ("mp3", "aac") or codec.name.startswith(("amr", "pcm"))
    frame, gap, is_vorbis = None, 0.0, codec.name == "vorbis"
    try:
        for packet in packets:
            if is_vorbis and packet.has_sidedata("new_extradata"):
                # A joined file has codebooks of its own, and the old ones would make noise of it.
                codec = av.CodecContext.create("vorbis", "r")
                codec.extradata = bytes(packet.get_sidedata("new_extradata"))
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                if not has_gaps:
                    raise
                gap += float((packet.duration or 0) * stream.time_base)
                continue
            for frame in frames:
                if gap:
                    yield from _silence(frame, gap)
                    gap = 0
                yield frame
    except av.error.PatchWelcomeError as error:
        raise AudioError("cannot be read to its end: its rate or channels change") from error
    except (av.FFmpegError, OSError) as error:
        needs_file = isinstance(source, Pipe) and container.format.name.startswith(("mov", "caf"))
        cause = (
            "give it as a file, not through a pipe" if needs_file else "it is damaged or cut off"
        )
        raise AudioError(f"cannot be read to its end: {cause}") from error
    finally:
        raise_if_interrupted(source)
    if frame:
        yield from _silence(frame, gap)


def _silence(like: Any, seconds: float) -> Iterator[Any]:
    """In pieces, since a recorder may be silent for hours."""
    for left in range(round(seconds * like.rate), 0, -_FILE_BLOCK):
        frame = av.AudioFrame(like.format, like.layout, min(left, _FILE_BLOCK))
        frame.rate = like.rate
        for plane in frame.planes:
            plane.update(bytes(plane.buffer_size))
        yield frame


def _gathered(frames: Iterable[Any], size: int) -> Iterator[Any]:
    """A codec's frames are so short that converting each would cost more than decoding it."""
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # or the queue would refuse the jump between joined files
        queue.write(frame)
        while queue.samples >= size:
            yield queue.read(size)
    if queue.samples:
        yield queue.read()


def _blocks(
    first: Any, rest: Iterator[Any], size: int, padded: bool
) -> Iterator[NDArray[np.float32]]:
    """At the first frame's rate and channels, which joined files need not share.

    `padded` samples have 24 bits at the low end of 32, which FFmpeg does not know.
    """
    runs = groupby(chain([first], rest), lambda each: (each.rate, each.layout, each.format.name))
    for _, frames in runs:
        resampler = av.AudioResampler(
            "s32" if padded else "flt", first.layout, first.rate, threads=1
        )
        for frame in chain(_gathered(frames, size), [None]):
            for part in filter(None, resampler.resample(frame)):
                block: NDArray[Any] = part.to_ndarray().reshape(part.samples, -1)
                yield (block << 8).astype(np.float32) / 2**31 if padded else block
