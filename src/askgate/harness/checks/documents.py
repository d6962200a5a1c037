"""The words in a Word, Excel, PowerPoint or PDF file. The libraries are those of the `documents` extra."""

import posixpath
import re
from collections.abc import Iterator
from io import BytesIO

from askgate.support.files import MIB

DOCUMENT_STARTS = (b"%PDF-", b"PK\3\4")  # Office documents are ZIP archives.
_MAX_UNPACKED = 256 * MIB


def is_document(path: str, start: bytes) -> bool:
    return _suffix(path) in _READERS and start.startswith(DOCUMENT_STARTS)


def document_text(path: str, data: bytes) -> str:
    """The document's words.

    Raises `ValueError` if it is damaged, locked or too large, and `ImportError` without the extra.
    """
    from zipfile import ZipFile

    try:
        if data.startswith(b"PK") and sum(part.file_size for part in ZipFile(BytesIO(data)).filelist) > _MAX_UNPACKED:
            raise ValueError(f"it unpacks to more than {_MAX_UNPACKED // MIB} MiB")
        return "\n".join(_READERS[_suffix(path)](BytesIO(data)))
    except ImportError:
        raise
    except Exception as error:  # Each library has many errors of its own.
        raise ValueError(str(error) or type(error).__name__) from None


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _word(file: BytesIO) -> Iterator[str]:
    """Each paragraph, also those in tables, headers, footers and notes."""
    from docx import Document
    from docx.oxml import parse_xml
    from docx.oxml.ns import qn

    for part in Document(file).part.package.iter_parts():
        if re.search(r"\.(main|header|footer|footnotes|endnotes)\+xml$", part.content_type):
            for paragraph in parse_xml(part.blob).iter(qn("w:p")):
                yield "".join(run.text for run in paragraph.iter(qn("w:r")))


def _excel(file: BytesIO) -> Iterator[str]:
    """Each row, with tabs between its cells. A formula that no spreadsheet program has worked out stands as written."""
    from openpyxl import load_workbook

    values = load_workbook(file, read_only=True, data_only=True)
    for sheet in load_workbook(file, read_only=True).worksheets:
        yield f"Sheet: {sheet.title}"
        for written, computed in zip(sheet.values, values[sheet.title].values, strict=True):
            cells = (cell if value is None else value for cell, value in zip(written, computed, strict=True))
            if row := "\t".join("" if cell is None else str(cell) for cell in cells).rstrip():
                yield row


def _powerpoint(file: BytesIO) -> Iterator[str]:
    from pptx import Presentation

    for number, slide in enumerate(Presentation(file).slides, 1):
        yield f"Slide {number}"
        for page in (slide, slide.notes_slide) if slide.has_notes_slide else (slide,):
            yield from (paragraph.text.replace("\v", "\n") for paragraph in page.element.xpath(".//a:p"))


def _pdf(file: BytesIO) -> Iterator[str]:
    import logging

    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It would print each flaw that it mends.
    pages = [page.extract_text() for page in PdfReader(file).pages]
    if not "".join(pages).strip():
        raise ValueError("its pages hold no text, at most pictures of it")
    yield from pages


_READERS = {".docx": _word, ".xlsx": _excel, ".pptx": _powerpoint, ".pdf": _pdf}
