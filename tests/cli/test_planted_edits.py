"""Each fault that a benchmark edits into the targets' source can be found at all."""

import pytest
import tomllib


@pytest.mark.slow
@pytest.mark.parametrize("name", ["undone", "held_out_undone", "held_out_slips"])
def test_each_witness_differs_with_its_set_on_and_not_without(cli, name):
    edits = tomllib.loads((cli.root / f"tests/planted/edits/{name}.toml").read_text())
    (cli.folder / "cases").mkdir()
    for number, edit in enumerate(edits.values()):
        expectation = f"# exportfuzz: format 1\n# exportfuzz: expect ok on {edit['pipeline']}\n"
        (cli.folder / f"cases/{number}.xf").write_text(edit["witness"].strip() + "\n" + expectation)
    cli("verify", "cases")
    verdicts = cli("verify", "cases", plant=name, code=1).stdout.partition("Outcome:")[0]
    changed, faults = verdicts.count("CHANGED from ok to differs"), len(edits)
    assert changed == faults >= 20
