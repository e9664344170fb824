"""`heddle ir` as a person reads it."""

import os
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "samples/vector-math"
PATTERNS = Path(os.environ["PROGRAMS"], "patterns")


@pytest.fixture(autouse=True)
def same_code_everywhere(monkeypatch):
    monkeypatch.setenv("HEDDLE_CPU", "avx2")


def without_registers(listing):
    return re.sub(r"%[\w.]+", "%", listing)


def test_the_samples_listings_are_true(heddle):
    readme = (SAMPLE / "README.md").read_text()
    listings = re.findall(r"^\$ heddle (ir .*)\n((?:[^$`].*\n)+)", readme, re.M)
    assert len(listings) >= 4
    for command, expected in listings:
        words = command.replace("kernels.ptx", str(SAMPLE / "kernels.ptx")).split()
        assert without_registers(heddle(*words).stdout) == without_registers(expected)


@pytest.mark.parametrize("stage", ["ssa", "plan", "llvm", "opt", "asm"])
def test_each_stage_has_its_ptx_and_source(heddle, stage):
    listing = heddle("ir", PATTERNS, "--kernel", "diverge", "--stage", stage).stdout
    assert re.search(r"patterns.cu:\d+: atomicAdd\(out, fmaf", listing)
    assert re.search(r"[;#] fma.rn.f32 .*;\n(.*\n){,8}.*(fma |fmadd|llvm.fma)", listing)
    assert re.search(r"\b1\.0\b", listing)
    assert not re.search(
        r"!dbg|\.loc|0x3[fF][8F]0000|<(\w+ [^,>]+), \1, \1, \1, \1, \1, \1, \1>", listing
    )


def test_raw_listings_keep_what_tools_need(heddle):
    listing = heddle("ir", SAMPLE / "kernels.ptx", "--stage", "llvm", "--raw").stdout
    assert "!dbg" in listing
    assert "fma.rn" not in listing


def test_a_source_file_is_compiled(heddle):
    Path("a.cu").write_text("__global__ void k(float *x) { *x = exp2f(*x); }\n")
    assert "a.cu:1: __global__ void k" in heddle("ir", "a.cu", "--only", "ex2").stdout
    assert "no instruction matches lg2" in heddle("ir", PATTERNS, "--only", "lg2", status=1).stderr


def test_kernels_are_chosen_by_name_or_listed(heddle):
    for name in ["move<true>", "_Z4moveILb1EEvPKfPfi", "ove<tr"]:
        assert heddle("ir", PATTERNS, "--kernel", name).stdout.startswith("kernel _Z4moveILb1EE")
    errors = heddle("ir", PATTERNS, "--kernel", "move", status=1).stderr
    assert "void move<false>(float const*, float*, int)\n" in errors
    assert "one of these 2 kernels" in errors
    errors = heddle("ir", PATTERNS, "--kernel", "absent", status=1).stderr
    assert "row_sums(" in errors
    assert "no kernel named absent" in errors
    assert "no kernel" in heddle("ir", "/bin/true", status=1).stderr


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text(errors="replace"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_source_stays_text_and_a_missing_file_is_named(heddle):
    source = '</div><script>alert("&amp;")</script>'
    Path("<img>.cu").write_bytes(b"\xef\xbb\xbf" + source.encode() + b"\r\n\xff\r\n")
    Path("k.ptx").write_text(
        '.version 8.0\n.target sm_80\n.address_size 64\n.file 1 "<img>.cu"\n.file 2 "gone.cu"\n'
        ".entry k() {\n.loc 1 1 1\nbar.sync 0; // <b>\n.loc 2 9 1\nmembar.gl;\n}\n"
    )
    errors = heddle("ir", "k.ptx", "--html", "k.html").stderr
    assert "cannot show the source in gone.cu: No such file" in errors
    page = Page("k.html")
    assert f"1{source}\n" in page.text
    assert "membar.gl" in page.text
    assert (page.tags.count("script"), page.tags.count("img"), page.tags.count("b")) == (1, 0, 0)
    assert "left as it is" in heddle("ir", "k.ptx", "--html", "k.ptx", status=2).stderr
