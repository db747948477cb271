"""Each example runs, and its recording shows what its first lines promise."""

from tests.library.subjects import BUILD, HostTest

EXAMPLES = BUILD / "examples"


class Examples(HostTest):
    def test_plain(self) -> None:
        self.lines_of(EXAMPLES / "plain")
        report = self.report("plain.strobo", "--markers")
        self.assertEqual([marker["name"] for marker in report["markers"]], ["sorted"] * 2)
        self.assertTrue(any("scattered" in function["name"] for function in report["functions"]))

    def test_frame_loop(self) -> None:
        self.assertEqual(self.lines_of(EXAMPLES / "frame_loop"), ["saved slow-frame.strobo"])
        # On a busy machine another frame may have been slow first.
        slowest = self.report("slow-frame.strobo", "--frames")["spans"][0]["slowest"][0]
        self.assertGreater(slowest["duration_ns"], 16e6)

    def test_thread_pool(self) -> None:
        self.assertEqual(self.lines_of(EXAMPLES / "thread_pool"), ["saved server.strobo"])
        report = self.report("server.strobo", "--group-by", "tenant")
        weights = {group["value"]: group["weight"] for group in report["groups"]}
        self.assertGreater(weights["acme"], weights["globex"])
        self.assertEqual([(task["count"], task["posted_by"]) for task in report["tasks"]], [(60, ["listener"])])

    def test_bursts(self) -> None:
        lines = self.lines_of(EXAMPLES / "bursts")
        self.assertEqual(sum(line.startswith("burst of ") for line in lines), 3)
        self.assertTrue(any("/bursts+0x" in line for line in lines), lines)
