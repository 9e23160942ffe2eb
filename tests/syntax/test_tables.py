import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lark

import hcl_cst

TEXT = 'a "b" {\n  c = [for d in e : "${d[*].f}" if !d ? 1 + 2 * 3 : 4]\n}\n'


def start(cache):
    program = f"import hcl_cst; print(hcl_cst.parse({TEXT!r}).code, end='')"
    return subprocess.Popen(
        [sys.executable, "-c", program],
        env=os.environ | {"XDG_CACHE_HOME": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def parses(process):
    return process.communicate()[0] == TEXT


def test_the_grammar_has_no_conflicts():
    grammar = Path(hcl_cst.__file__).with_name("hcl.lark").read_text()
    starts = ["file", "lone_expression", "lone_template"]
    rules = lark.Lark(grammar, parser="lalr", lexer="basic", start=starts).rules
    # In strict mode a shift/reduce conflict is an error.
    configuration = lark.common.ParserConf(rules, {}, starts)
    analyzer = lark.parsers.lalr_analysis.LALR_Analyzer(configuration, strict=True)
    analyzer.compute_lalr()
    assert set(analyzer.parse_table.start_states) == set(starts)


def test_processes_that_start_at_once_leave_one_file_that_is_used_again(tmp_path):
    assert all(map(parses, [start(tmp_path), start(tmp_path)]))
    [tables] = (tmp_path / "hcl_cst").iterdir()
    written = tables.stat().st_mtime_ns
    assert parses(start(tmp_path)) and tables.stat().st_mtime_ns == written


def test_a_corrupt_file_is_replaced(tmp_path):
    assert parses(start(tmp_path))
    [tables] = (tmp_path / "hcl_cst").iterdir()
    tables.write_bytes(tables.read_bytes()[:1000])
    assert parses(start(tmp_path)) and tables.stat().st_size > 1000


def test_a_cache_that_cannot_be_made_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert parses(start(tmp_path / "file"))


def test_a_folder_that_others_can_write_to_is_not_used(tmp_path):
    (tmp_path / "hcl_cst").mkdir()
    (tmp_path / "hcl_cst").chmod(0o777)
    assert parses(start(tmp_path)) and not list((tmp_path / "hcl_cst").iterdir())


def test_threads_share_the_parser():
    texts = [TEXT * count for count in range(50, 70)]
    with ThreadPoolExecutor(4) as pool:
        assert [file.code for file in pool.map(hcl_cst.parse, texts)] == texts
