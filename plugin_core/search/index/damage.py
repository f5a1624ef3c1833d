"""Telling a damaged table from an error that passes, such as a full disk or too many open files."""

import re

# LanceDB passes its errors on as text. These say that a file is missing, cut short or not what it should be.
_DAMAGE = re.compile(
    r"Encountered corrupt file|error: Not found: |Invalid range \d+\.\.\d+ for object|Object at location .* not found"
    r"|failed to decode Protobuf|failed to fill whole buffer"
    r"|Table '\w+' (?:exists but could not be loaded|was not found)"
)
_FROM_OUTSIDE = re.compile(r"\(os error (?![23]\))\d+\)|Generic S3 error")
"""The system's codes 2 and 3 mean that a file is missing."""


def is_damage(error: BaseException) -> bool:
    return bool(_DAMAGE.search(str(error))) and not _FROM_OUTSIDE.search(str(error))
