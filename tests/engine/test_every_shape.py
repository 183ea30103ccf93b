"""Shapes that no small provider has, carried through a state file in both directions."""

import json
import shutil

import pytest
from deed import Estate
from deed.providers.install.origin import current_platform
from support.scripted import SOURCE, Scripted
from support.twins import Tofu

HCL = """
terraform {
  required_providers { scripted = { source = "deed/scripted" } }
}
provider "scripted" { directory = "cloud" }

resource "scripted_thing" "a" {
  name     = "a"
  size     = 0.1
  ports    = [2, 1]
  tags     = { plain = "x", hidden = sensitive("hunter2-tag") }
  extra    = { list = [1, "two", true], deep = { n = 1.5 } }
  endpoint = { host = "h" }
  rule { port = 1 }
  rule { port = 2 }
  disk { gb = 10 }
  mount "root" { path = "/" }
  options {}
  limits { most = 3 }
}
resource "scripted_thing" "b" {
  name   = "b"
  secret = scripted_thing.a.token
  rule {
    port = 1
    key  = scripted_thing.a.token
  }
}
"""


@pytest.fixture
def theirs(tofu, tmp_path, monkeypatch):
    cloud = Scripted(tmp_path)
    build = tmp_path / "mirror" / SOURCE / "1.0.0" / current_platform()
    build.mkdir(parents=True)
    shutil.copy(cloud.executable, build)
    (tmp_path / "tofurc").write_text(
        f'provider_installation {{ filesystem_mirror {{ path = "{tmp_path}/mirror" }} }}'
    )
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "tofurc"))
    monkeypatch.setenv("TF_DISABLE_PLUGIN_TLS", "1")  # the scripted provider has none
    (tmp_path / "providers.cue").write_text(cloud.spec(""))
    return Tofu(tofu, tmp_path)


def test_the_state_that_goes_out_is_the_state_that_came_in(theirs, tmp_path):
    def instances(name):
        return [each["instances"] for each in json.loads((tmp_path / name).read_text())["resources"]]

    theirs.apply(HCL)
    estate = Estate(tmp_path)

    remaining = estate.import_tfstate(tmp_path / "terraform.tfstate", generate="main.cue").remaining

    # A state marks a whole set as sensitive if any attribute of its elements may be.
    hidden = [note.split()[0].removeprefix("scripted_thing.") for note in remaining]
    assert hidden == ["a.rule", "a.tags", "b.rule"]
    assert "hunter2" not in (tmp_path / "main.cue").read_text()
    assert estate.plan().exit_code == 0
    estate.export_tfstate(tmp_path / "back.tfstate")
    for (before,), (after,) in zip(instances("terraform.tfstate"), instances("back.tfstate"), strict=True):
        for part in ("attributes", "private", "schema_version", "dependencies"):
            assert after.get(part) == before.get(part)
    theirs.finds_no_change("-state=back.tfstate")
