"""usage: layout.py HEADER

Print a C program that prints the offset of each member, the size of each structure that may not grow, and the value
of each constant that the header declares.
"""

import json
import subprocess
import sys

MAY_GROW = {"kb_options", "kb_info", "kb_comparison", "kb_review", "kb_finding"}


def walk(node):
    yield node
    for child in node.get("inner", []):
        yield from walk(child)


command = ["clang", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-x", "c", sys.argv[1]]
nodes = list(walk(json.loads(subprocess.check_output(command))))
records = {node["id"]: node for node in nodes if node.get("kind") == "RecordDecl" and "inner" in node}
expressions = []
for node in nodes:
    name = node.get("name", "")
    if node.get("kind") == "EnumConstantDecl" and name.startswith("KB_"):
        expressions.append(name)
    if node.get("kind") == "TypedefDecl" and name.startswith("kb_"):
        record = records.get(node["inner"][0].get("ownedTagDecl", {}).get("id"), {"inner": []})
        members = [member["name"] for member in record["inner"] if member["kind"] == "FieldDecl"]
        expressions += [f"offsetof({name}, {member})" for member in members]
        expressions += [f"sizeof({name})"] if members and name not in MAY_GROW else []
print('#include "kbundle.h"\n#include <stdio.h>\nint main(void) {')
for expression in expressions:
    print(f'printf("{expression} %ld\\n", (long){expression});')
print("}")
