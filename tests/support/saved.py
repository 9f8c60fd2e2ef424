"""What editors and shells do to a text file."""

import pytest

AS_PEOPLE_SAVE = [
    pytest.param(lambda content: b"\xef\xbb\xbf" + content, id="BOM"),
    pytest.param(lambda content: content.replace(b"\n", b"\r\n"), id="CRLF"),
    pytest.param(lambda content: b"\n" + content.replace(b"\n", b"\n \n"), id="blank lines"),
    pytest.param(lambda content: content.rstrip(b"\n"), id="no last newline"),
]
