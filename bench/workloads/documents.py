"""A few seconds of work for python3: JSON, regular expressions, compression, sorting and big numbers."""

import json
import re
import zlib

for turn in range(30):
    records = [{"id": i, "name": f"item {i * 7919 % 10007}", "tags": [i % 7, turn]} for i in range(15_000)]
    text = json.dumps(records)
    ordered = sorted(json.loads(text), key=lambda record: str(record["name"]))
    print(len(re.findall(r"item \d*7\b", text)), len(zlib.compress(text.encode())), pow(3, 20_000 + turn) % 1009)
