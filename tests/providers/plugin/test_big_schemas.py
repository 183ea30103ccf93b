"""A warm command pays only for the types that its spec uses."""

import shutil

import pytest
from deed import Estate
from deed.providers.plugin import describe
from deed.providers.plugin.schema_file import SchemaFile
from support.tools import REPOSITORY, tools


@pytest.fixture
def loaded(monkeypatch):
    """Calling it warms the cache with a command, runs that again, and gives the types then loaded."""

    def loaded(command):
        command()
        names, load = set(), SchemaFile.of_type
        monkeypatch.setattr(
            SchemaFile, "of_type", lambda self, *type: names.add(type[1]) or load(self, *type)
        )
        monkeypatch.setattr(describe, "describe", lambda program: pytest.fail("the schema was fetched again"))
        command()
        return names

    return loaded


def test_a_plan_loads_one_type_of_many(tmp_path, pool, loaded):
    (tmp_path / "main.cue").write_text("""
        package p
        import "pravo.dev/providers/hashicorp/kubernetes"
        $k: kubernetes.#Provider & {host: "http://127.0.0.1:1"}
        space: $k.#Resource.kubernetes_namespace_v1 & {metadata: [{name: "a"}]}
    """)

    assert loaded(Estate(tmp_path).plan) == {"kubernetes_namespace_v1"}


@pytest.mark.slow
def test_validating_the_aws_example_loads_its_ten_types(tmp_path, loaded):
    tools.provider("aws")
    project = shutil.copytree(REPOSITORY / "examples" / "aws", tmp_path / "aws")

    assert loaded(Estate(project).validate) == {
        *("aws_vpc", "aws_subnet", "aws_internet_gateway", "aws_security_group", "aws_s3_bucket", "aws_ami"),
        *("aws_iam_role", "aws_iam_role_policy", "aws_iam_instance_profile", "aws_instance"),
    }
