"""Fuzzes each parser for some seconds. What is learnt and found stays in build/fuzz."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import logs, stand_ins  # noqa: E402
from support.lab import ROOT, run  # noqa: E402

FOLDER = ROOT / "build/fuzz"
CODE = (
    stand_ins.strings_code(stand_ins.numpy_2("1.19"))
    + 'int puts(const char*); int cuInit() { return puts(""); }'
)
METADATA = """Name: a
Version: 1.0
Requires-Dist: b[c] (>=1); extra == 'd'

a/__init__.py,sha256=x,1
"a/b,c.cpython-311.so",,
"files": ["lib/libcudnn.so.8"]
==> 2024 <==
# cmd: conda install
-conda-forge::a-1-0
+conda-forge::a-2-0
"""
VERSIONS = [
    "1!2.0rc1.post2.dev3+cu121\na[b,c]>=1.0,!=1.5.*,~=2.0,===x; python_version < "
    "'3.9' and (extra == 'a' or 'x' not in extra)",
    "libcudnn.so.8.9\na @ https://example.org/a.whl ; os_name != 'nt'",
]


def seeds():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        styles = [
            ["-s", f"-Wl,--hash-style={style},-z,noseparate-code,-rpath,$ORIGIN"] for style in ("gnu", "sysv")
        ]
        elves = [stand_ins.library(folder / "a.so", CODE, *flags).read_bytes() for flags in styles]
        (folder / "a.rc").write_text("1 VERSIONINFO FILEVERSION 1,2,3,4 {}")
        run("x86_64-w64-mingw32-windres", folder / "a.rc", folder / "a.o")
        compiler = ["x86_64-w64-mingw32-gcc-posix", "-shared", "-s", "-o", folder / "a.dll", folder / "a.o"]
        run(*compiler, "-xc", "-", input=CODE)
        return {
            "elf": elves,
            "pe": [(folder / "a.dll").read_bytes()],
            "cache": [Path("/etc/ld.so.cache").read_bytes()[:4096], b"ld.so-1.7.0"],
            "metadata": [METADATA.encode()],
            "versions": [each.encode() for each in VERSIONS],
            "logs": [each[0].encode() for each in logs.MESSAGES.values()]
            + ["\x1b[31mError: 错".encode("utf-16")],
        }


def fuzz(parser, samples, seconds):
    corpus = FOLDER / "corpus" / parser
    corpus.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(samples):
        (corpus / f"seed-{number}").write_bytes(sample)
    options = [
        f"-max_total_time={seconds}",
        "-timeout=5",
        "-malloc_limit_mb=256",
        f"-artifact_prefix={FOLDER}/{parser}-",
    ]
    done = subprocess.run(
        [FOLDER / "fuzzer", *options, corpus],
        env={**os.environ, "PARSER": parser},
        capture_output=True,
        text=True,
        errors="replace",
    )
    print(f"{parser}:", *done.stderr.splitlines()[-60 if done.returncode else -1 :], sep="\n  ", flush=True)
    return done.returncode == 0


def main(seconds=60, *parsers):
    chosen = [each for each in seeds().items() if not parsers or each[0] in parsers]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(lambda each: fuzz(*each, seconds), chosen))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
