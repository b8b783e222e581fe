"""The regression cases of the corpus. One process verifies them all."""

from conftest import ROOT


def test_each_case_has_the_verdicts_that_it_expects(cli):
    cases = sorted((ROOT / "corpus/cases").iterdir())
    assert cases
    lines = cli("verify", *cases).stdout.splitlines()
    assert [line for line in lines if line.startswith(str(ROOT))] == list(map(str, cases))
