"""New SSH keys, made in memory."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class KeyPair:
    public: str  # its kind, a space, and the key in base64
    private: str = field(repr=False)  # as in an OpenSSH key file


def new_key_pair() -> KeyPair:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

    key = Ed25519PrivateKey.generate()
    return KeyPair(
        key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode(),
        key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode(),
    )
