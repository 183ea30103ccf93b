"""Withholding by the AWS provider's own schema, at depth."""

import json
from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.aws import Moto
from support.tools import tools
from support.viewer import Served, visiting

pytestmark = pytest.mark.slow

# No name here looks secret, so only the schema can tell.
BODY = """
_given: "PLANTED-write-only"
parameter: $aws.#Resource.aws_ssm_parameter & {
    name: "p", type: "SecureString", value_wo: _given, value_wo_version: 1, description: "is \\(_given)"
}
connection: $aws.#Resource.aws_cloudwatch_event_connection & {
    name: "shown-name", authorization_type: "BASIC"
    auth_parameters: [{
        basic: [{username: "shown-user", password: "PLANTED-basic"}]
        invocation_http_parameters: [{header: [{key: "shown-header", value: "PLANTED-nested"}]}]
    }]
}
"""


def test_nested_and_write_only_attributes_are_withheld(browser, project, monkeypatch):
    tools.mirror(["aws"])
    with closing(Moto()) as moto:
        for name, value in moto.environment.items():
            monkeypatch.setenv(name, value)
        moto.wait()
        provider = (
            f'import "pravo.dev/providers/hashicorp/aws"\n$aws: aws.#Provider & {json.dumps(moto.settings)}'
        )
        (project.root / "main.cue").write_text(f"package p\n{provider}\n{BODY}")
        project.apply()

    with Served(project) as served, visiting(browser, served) as visit:
        answers = served.everything()
        visit.open("sel=parameter")
        expect(visit.named("value_wo")).to_contain_text("write-only")
        visit.open("sel=connection")
        expect(visit.named("auth_parameters")).to_contain_text("shown-header")
        expect(
            visit.named("auth_parameters").locator(".withheld", has_text="Reason: sensitive")
        ).to_have_count(2)

    assert "PLANTED" not in answers, answers[answers.index("PLANTED") - 200 :][:400]
