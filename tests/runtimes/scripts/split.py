"""Spends about 60, 30 and 10 percent of its time in three functions, and prints the shares that it measured."""

import json
import sys
import time


def sixty(turns: int) -> None:
    total = 0
    for i in range(turns):
        total = (total * 31 + i) % 1000003


def scatter(number: int) -> int:
    return number * 7919 % 10007


def thirty(turns: int) -> None:
    sorted(range(turns // 4), key=scatter)


def ten(turns: int) -> None:
    json.dumps([{"i": i, "text": "some words"} for i in range(turns // 20)])


def main(seconds: float) -> None:
    shares = {sixty: 0.6, thirty: 0.3, ten: 0.1}
    spent = dict.fromkeys(shares, 0.0)
    for tenth in range(1, int(seconds * 10) + 1):
        for part, share in shares.items():
            while spent[part] < share * tenth / 10:
                began = time.perf_counter()
                part(20000)
                spent[part] += time.perf_counter() - began
    for part in shares:
        print(part.__name__, 100 * spent[part] / sum(spent.values()))


main(float(sys.argv[1]))
