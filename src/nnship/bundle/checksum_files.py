"""A checksum beside a cached file, so that a damaged one is made again and not shipped."""

from pathlib import Path

from nnship.files import sha256_file, write_text


def checksum_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def write_checksum(path: Path) -> None:
    write_text(checksum_path(path), sha256_file(path))


def is_intact(path: Path) -> bool:
    try:
        return checksum_path(path).read_bytes() == sha256_file(path).encode()
    except FileNotFoundError:
        return False
