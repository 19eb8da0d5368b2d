"""usage: token_signature.py ed25519|ecdsa FILE

Write token.sig and token.pub as ssh-keygen would with a FIDO security key, which a test machine lacks. openssl signs.
"""

import base64
import hashlib
import subprocess
import sys
from pathlib import Path


def strings(*parts):
    return b"".join(len(part).to_bytes(4, "big") + part for part in parts)


def openssl(words):
    return subprocess.check_output(["openssl", *words.split()])


is_edwards = sys.argv[1] == "ed25519"
kind = b"sk-ssh-ed25519@openssh.com" if is_edwards else b"sk-ecdsa-sha2-nistp256@openssh.com"
openssl(f"genpkey -out token.key -algorithm {'ed25519' if is_edwards else 'ec -pkeyopt ec_paramgen_curve:P-256'}")
public = openssl("pkey -in token.key -pubout -outform DER")
key = strings(kind, public[-32:], b"ssh:") if is_edwards else strings(kind, b"nistp256", public[-65:], b"ssh:")
terms, state = strings(b"kbundle", b"", b"sha512"), b"\1\0\0\0\7"
message = b"SSHSIG" + terms + strings(hashlib.sha512(Path(sys.argv[2]).read_bytes()).digest())
Path("token.in").write_bytes(hashlib.sha256(b"ssh:").digest() + state + hashlib.sha256(message).digest())
signed = openssl(f"pkeyutl -sign -inkey token.key -rawin -in token.in {'' if is_edwards else '-digest sha256'}")
if not is_edwards:
    signed = strings(signed[4 : 4 + signed[3]], signed[6 + signed[3] :])
whole = b"SSHSIG\0\0\0\1" + strings(key) + terms + strings(strings(kind, signed) + state)
armoured = base64.encodebytes(whole).decode()
Path("token.sig").write_text(f"-----BEGIN SSH SIGNATURE-----\n{armoured}-----END SSH SIGNATURE-----\n")
Path("token.pub").write_bytes(kind + b" " + base64.b64encode(key) + b"\n")
