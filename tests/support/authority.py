"""A certificate authority for tests, and its certificate for the name localhost alone."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_SIGNS_CERTIFICATES = x509.KeyUsage(False, False, False, False, False, True, True, False, False)


def issue(folder):
    """Gives the files: `.authority`, `.certificate` and `.key`."""
    root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    root = x509.Name.from_rfc4514_string("CN=Test authority")

    def signed(subject, public_key, *extensions):
        now = datetime.now(UTC)
        times = now - timedelta(days=1), now + timedelta(days=1)
        builder = x509.CertificateBuilder(root, subject, public_key, x509.random_serial_number(), *times)
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), False)
        builder = builder.add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(root_key.public_key()), False
        )
        for extension in extensions:
            builder = builder.add_extension(extension, True)
        return builder.sign(root_key, hashes.SHA256()).public_bytes(Encoding.PEM)

    server, names = x509.Name.from_rfc4514_string("CN=Server"), x509.SubjectAlternativeName([x509.DNSName("localhost")])
    files = SimpleNamespace(**{name: folder / f"{name}.pem" for name in ("authority", "certificate", "key")})
    files.authority.write_bytes(
        signed(root, root_key.public_key(), x509.BasicConstraints(True, None), _SIGNS_CERTIFICATES)
    )
    files.certificate.write_bytes(signed(server, key.public_key(), names))
    files.key.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return files
