"""The C++ and Lua samples. Each is put in a host from programs/, which supplies the names that it uses."""

from __future__ import annotations

from tests.docs.blocks import ROOT, Block
from tests.docs.claims import claims
from tests.docs.subjects import LIBSTROBO, PROGRAMS, SampleTest
from tests.library.subjects import BUILD
from tests.runtimes.languages import lua


class Code(SampleTest):
    def run_cpp(self, block: Block, host: str, *libraries: str) -> list[str]:
        """The host includes the sample's own includes as includes.inc, and the rest as sample.inc."""
        self.assertEqual(block.language, "cpp")
        lines = block.text.splitlines()
        for name, is_include in (("includes.inc", True), ("sample.inc", False)):
            kept = [line if line.startswith("#include") == is_include else "" for line in lines]
            (self.folder / name).write_text("\n".join([f'#line {block.line} "{ROOT / block.page}"', *kept, ""]))
        self.compile(host, "host", "-std=c++20", "-I.", *libraries)
        return self.lines_of("./host")

    @claims("README.md", "strobo::Profiler")
    def test_building_it_in(self, block: Block) -> None:
        self.run_cpp(block, "layout_host.cpp", *LIBSTROBO)
        self.assertLessEqual({"layout", "lay_out_page"}, set(self.functions_in("layout.strobo")))

    @claims("docs/library.md", "request_save")
    def test_flight_recorder(self, block: Block) -> None:
        self.run_cpp(block, "server_host.cpp", *LIBSTROBO)
        self.assertLessEqual({"handle", "work"},
                             set(self.functions_in("slow.strobo", "--tag", "tenant=acme", "--span", "request")))

    @claims("docs/library.md", "strobo::Sampler")
    def test_scheduled_sampling(self, block: Block) -> None:
        samples = self.run_cpp(block, "sampler_host.cpp", *LIBSTROBO)
        self.assertIn(f".bursts = {len(samples)},", block.text)
        for count in samples:
            self.assertIn(f".samples_per_burst = {count},", block.text)

    @claims("docs/reading.md", "Recording::from_file")
    def test_reading(self, block: Block) -> None:
        self.make_nameless_recording("slow.strobo")
        self.run_cpp(block, "reader_host.cpp", *LIBSTROBO, "-lstrobo-profile")
        self.assertEqual(self.report("acme.pb.gz")["metric"], "wall")
        self.assertIn("work", self.functions_in("acme.pb.gz"))
        self.assertIn("hitch", self.functions_in("slow.strobo"))
        self.assertNotIn("hitch", self.functions_in("acme.pb.gz"))

    @claims("docs/scripts.md", 'require "strobo"')
    def test_lua(self, block: Block) -> None:
        (self.folder / "sample.lua").write_text(block.text)
        self.run_command(lua(BUILD, "-e", f"dofile [[{PROGRAMS}/app.lua]]", "sample.lua", with_strobo=False))
        self.assertIn("app.lua", [each["module"] for each in self.report("work.strobo")["functions"]])
