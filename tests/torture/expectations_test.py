"""The suite's own checks must be able to fail."""

import unittest

from tests.support.profilers import parse_folded
from tests.torture.expectations import missing_samples, wrong_stacks


def accepts(kind: str, stack: str) -> bool:
    return not wrong_stacks(f"expect {kind} main;outer;leaf\n", parse_folded(f"{stack} 1"))


class ExpectationsTest(unittest.TestCase):
    def test_true_callers_pass(self) -> None:
        self.assertTrue(accepts("stack", "_start;__libc_start_call_main;main;outer;outer;leaf;inlined"))
        self.assertTrue(accepts("stack-or-cut", "[cut];outer;leaf"))

    def test_invented_callers_fail(self) -> None:
        self.assertFalse(accepts("stack-or-cut", "[cut];decoy;leaf"))
        self.assertFalse(accepts("stack-or-cut", "_start;main;leaf"))
        self.assertFalse(accepts("stack-or-cut", "decoy;main;outer;leaf"))

    def test_a_cut_must_be_allowed_and_marked(self) -> None:
        self.assertFalse(accepts("stack", "[cut];outer;leaf"))
        self.assertFalse(accepts("stack-or-cut", "outer;leaf"))

    def test_functions_without_samples_are_named(self) -> None:
        output = "expect samples work\nexpect samples ma*\nexpect stack main;leaf\n"
        self.assertEqual(missing_samples(output, parse_folded("main;other 1")), ["leaf", "work"])
