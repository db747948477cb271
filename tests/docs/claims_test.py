"""No sample is without a test."""

from __future__ import annotations

import importlib
import unittest
from pathlib import Path

from tests.docs.blocks import ROOT, block_with, blocks_of, pages, parse
from tests.docs.claims import CLAIMS, NOT_RUN, PAGES_CLAIMED_ELSEWHERE, needs_claim


class Claims(unittest.TestCase):
    def test_each_block_is_claimed(self) -> None:
        for path in Path(__file__).parent.glob("*_test.py"):
            importlib.import_module(f"tests.docs.{path.stem}")
        claimed = {block_with(page, words) for page, words in CLAIMS}
        blocks = [block for page in pages() if page not in PAGES_CLAIMED_ELSEWHERE for block in blocks_of(page)]
        self.assertEqual([str(block) for block in blocks if needs_claim(block) and block not in claimed], [],
                         "give each a test with @claims, or the tag `text` if it is only output or a diagram")

    def test_a_page_that_is_claimed_elsewhere_is_named_there(self) -> None:
        for page, place in PAGES_CLAIMED_ELSEWHERE.items():
            self.assertIn(page, pages())
            files = (ROOT / place).rglob("*.py") if (ROOT / place).is_dir() else [ROOT / place]
            self.assertTrue(any(Path(page).name in file.read_text() for file in files), f"{place} never names {page}")

    def test_each_excuse_is_still_needed(self) -> None:
        samples = "".join(block.text for page in pages() for block in blocks_of(page))
        self.assertEqual([words for words in NOT_RUN if words not in samples], [])


class Reader(unittest.TestCase):
    def test_each_form_of_block_is_found(self) -> None:
        for markdown, line, language, text in (
            ("```sh\n# no heading\n\n    a\n```", 4, "sh", "# no heading\n\n    a\n"),
            ("~~~ c title\na\n~~~", 4, "c", "a\n"),
            ("````md\n```\na\n```\n````", 4, "md", "```\na\n```\n"),
            ("1. First:\n   ```lua\n   a\n   ```", 5, "lua", "a\n"),
            ("- ```\n  a\n  ```", 4, "", "a\n"),
            ("> ```sh\n> a\n> ```", 4, "sh", "a\n"),
            ("    a\n\n    b\n\nProse", 3, "", "a\n\nb\n"),
        ):
            with self.subTest(markdown):
                found = [(each.heading, each.line, each.language, each.text)
                         for each in parse(f"# Title\n\n{markdown}\n", "page")]
                self.assertEqual(found, [("Title", line, language, text)])

    def test_prose_has_no_blocks(self) -> None:
        self.assertEqual(parse("- An item\n    that goes on.\n\n```a``` is inline.\n", "page"), [])

    def test_an_open_block_is_an_error(self) -> None:
        with self.assertRaisesRegex(ValueError, "page:2:"):
            parse("\n```sh\na\n", "page")

    def test_only_output_needs_no_claim(self) -> None:
        blocks = parse("```text\n5 ms\n```\n```\n5 ms\n```\n```text\n$ ls\n```\n```text\nstrobo ps\n```\n", "page")
        self.assertEqual([needs_claim(block) for block in blocks], [False, True, True, True])
