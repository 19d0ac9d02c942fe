"""Writes a Trivy database with one made-up advisory, since the real one is a download. Usage: advisories.py FOLDER DAYS_OLD

The file is bbolt's: two meta pages, an empty list of free pages, and one leaf whose buckets are all inline.
"""

import json
import struct
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

PAGE, LEAF, META, FREE_LIST = 4096, 2, 4, 16
SOURCE = "npm::GitHub Security Advisory npm"
BUCKETS = {
    "data-source": {SOURCE: json.dumps({"ID": "ghsa", "Name": "Test advisories"})},
    SOURCE: {"shop-labels": {"TEST-0001": json.dumps({"VulnerableVersions": ["<1.2.0"], "PatchedVersions": ["1.2.0"]})}},
    "vulnerability": {"TEST-0001": json.dumps({"Title": "Labels run their text", "Severity": "HIGH"})},
}


def header(number, kind, count=0):
    return struct.pack("<QHHI", number, kind, count, 0)


def leaf(number, entries):
    places, data = b"", b""
    for at, (key, value) in enumerate(sorted(entries.items())):
        is_bucket = isinstance(value, dict)
        stored = bytes(16) + leaf(0, value) if is_bucket else value.encode()
        places += struct.pack("<IIII", is_bucket, 16 * (len(entries) - at) + len(data), len(key), len(stored))
        data += key.encode() + stored
    return header(number, LEAF, len(entries)) + places + data


def meta(number):
    fields, checksum = struct.pack("<IIIIQQQQQ", 0xED0CDAED, 2, PAGE, 0, 3, 0, 2, 4, number), 0xCBF29CE484222325
    for byte in fields:
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return header(number, META) + fields + struct.pack("<Q", checksum)


folder, made = Path(sys.argv[1]), (datetime.now(UTC) - timedelta(days=int(sys.argv[2]))).isoformat()
folder.mkdir(parents=True, exist_ok=True)
pages = [meta(0), meta(1), header(2, FREE_LIST), leaf(3, BUCKETS)]
(folder / "trivy.db").write_bytes(b"".join(page.ljust(PAGE, b"\0") for page in pages))
(folder / "metadata.json").write_text(json.dumps({"Version": 2, "UpdatedAt": made, "NextUpdate": made, "DownloadedAt": made}))
