"""Compressed transcripts. It stands apart so that hooks, which never meet one, need not import the codecs."""

import gzip
import io
import sys
import zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE_ERRORS = (EOFError, zlib.error, zstd.ZstdError)


def open_compressed(path: str) -> io.BufferedIOBase:
    return gzip.GzipFile(path) if path.endswith(".gz") else zstd.ZstdFile(path)
