"""usage: schemas.py bundle SCHEMA FOLDER... | schemas.py record SCHEMA_FOLDER FOLDER..."""

import hashlib
import json
import sys
from pathlib import Path

import jsonschema
import rfc8785


def load(path):
    return json.loads(Path(path).read_text())


def closed(schema):
    """Readers ignore unknown keys, but every key that kbundle writes must be in the schema."""
    if isinstance(schema, dict):
        schema = {key: value if key in ("if", "then", "else") else closed(value) for key, value in schema.items()}
        return {"additionalProperties": False} | schema if "properties" in schema else schema
    return schema


def check_record(schemas, record):
    by_kind = {schema["title"]: schema for schema in map(load, Path(schemas).glob("*.json"))}
    for key, manifest in record.items():
        jsonschema.validate(manifest, by_kind[manifest["kind"]])
        canonical = rfc8785.dumps({part: manifest[part] for part in ("apiVersion", "kind", "spec")})
        if key not in ("run", "operation"):
            assert record["run"]["spec"][f"{key}Digest"] == "sha256:" + hashlib.sha256(canonical).hexdigest()


mode, schema_path, *folders = sys.argv[1:]
assert folders
for folder in folders:
    if mode == "bundle":
        jsonschema.validate(load(f"{folder}/data/bundle.json"), closed(load(schema_path)))
    else:
        check_record(schema_path, load(f"{folder}/data/record.json"))
