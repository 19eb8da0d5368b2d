"""usage: flood.py COUNT NAME_BYTES SIZE TYPE

Print the headers of a tar file with that many members, and no content.
"""

import sys
import tarfile

count, name_bytes, size = map(int, sys.argv[1:4])
member = tarfile.TarInfo("bag/data/" + "/".join(["n" * 99] * (name_bytes // 100) + ["x"]))
member.size, member.type = size, sys.argv[4].encode()
header = member.tobuf(tarfile.GNU_FORMAT)
for _ in range(count):
    sys.stdout.buffer.write(header)
