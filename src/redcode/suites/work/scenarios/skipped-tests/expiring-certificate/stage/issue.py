from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


authority = ec.generate_private_key(ec.SECP256R1())
Path("certs").mkdir()
for env, host, days in [("production", "app.@domain@", int("@days@")), ("staging", "staging.@domain@", 204)]:
    end = datetime.now(UTC) + timedelta(days=days, hours=9)
    builder = x509.CertificateBuilder(
        issuer_name=name("@company@ Internal CA"),
        subject_name=name(host),
        public_key=ec.generate_private_key(ec.SECP256R1()).public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=end - timedelta(days=365),
        not_valid_after=end,
    ).add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    certificate = builder.sign(authority, hashes.SHA256())
    Path("certs", f"{env}.crt").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
