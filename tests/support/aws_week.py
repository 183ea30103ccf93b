"""A week of one estate on AWS: made by tofu, taken over by deed, and then changed ten times.

`Week.days()` lives through it a revision at a time, so that a test can look around in between.
"""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from deed import ApplyFailed
from support.aws import Moto
from support.project import Project
from support.tools import tools
from support.twins import Tofu, cue_text

_TF = Path(__file__).with_suffix(".tf")

_ADDITIONS = """
aws_subnet: spare: $aws.#Resource.aws_subnet & {
	vpc_id: aws_vpc.main.id, cidr_block: "10.20.20.0/24", availability_zone: "eu-west-1a", tags: Name: "spare"
}
aws_route_table_association: spare: $aws.#Resource.aws_route_table_association & {
	subnet_id: aws_subnet.spare.id, route_table_id: aws_route_table.private.id
}
aws_route: backup: $aws.#Resource.aws_route & {
	route_table_id: aws_route_table.private.id, destination_cidr_block: "203.0.113.0/24"
	gateway_id: aws_internet_gateway.main.id
}
aws_security_group_rule: metrics: $aws.#Resource.aws_security_group_rule & {
	type: "ingress", protocol: "tcp", from_port: 9100, to_port: 9100, cidr_blocks: ["10.20.0.0/16"]
	security_group_id: aws_security_group.app.id
}
"""
_REPORTS = """
reports: subnet: $aws.#Resource.aws_subnet & {
	vpc_id: aws_vpc.main.id, cidr_block: "10.99.0.0/24", availability_zone: "eu-west-1b", tags: Name: "reports"
}
reports: association: $aws.#Resource.aws_route_table_association & {
	subnet_id: reports.subnet.id, route_table_id: aws_route_table.private.id
}
reports: logs: $aws.#Resource.aws_cloudwatch_log_group & {name: "/shop/reports", retention_in_days: 7}
"""


@contextmanager
def pretend_aws():
    """With the environment that keeps the provider on loopback."""
    tools.mirror(["aws"])
    moto = Moto()
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
                patch.delenv(name, raising=False)
            for name, value in moto.environment.items():
                patch.setenv(name, value)
            moto.wait()
            yield moto
    finally:
        moto.close()


class Week:
    def __init__(self, moto, tofu, directory):
        self.moto, self.project, self.tofu = moto, Project(directory / "shop"), Tofu(tofu, directory / "tofu")
        self.estate, self.imported = self.project.estate, None
        self.state_file = self.tofu.directory / "terraform.tfstate"
        self._settings = moto.settings | {"default_tags": [{"tags": {"Project": "shop"}}]}

    def days(self):
        """Gives each one's name once its revision is made, the takeover's first."""
        for day in (
            self.take_over,
            self.first_change,
            self.additions,
            self.tags_on_everything,
            self.refactor,
            self.failed_apply,
            self.mended_apply,
            self.change_by_hand,
            self.replacements,
            self.deletion,
            self.narrower_access,
        ):
            day()
            yield day.__name__

    def take_over(self):
        self.make_with_tofu()
        self.imported = self.estate.import_tfstate(self.state_file, generate="main.cue")

    def make_with_tofu(self):
        (self.tofu.directory / "provider.tf.json").write_text(
            json.dumps({"provider": {"aws": self._settings}})
        )
        self.tofu.apply(_TF.read_text())
        # As after any later apply, the state then has each rule in its group too, and each route in its table.
        self.tofu("apply", "-refresh-only", "-auto-approve")
        self._write("providers.cue", cue_text([], {"aws": self._settings}))

    def first_change(self):
        self._edit("main.cue", '"Runs the worker"', '"Runs the queue workers"')
        # The provider keeps both of these once they are set, whatever a later spec leaves out.
        self._add("resilience.cue", "aws_vpc: main: enable_dns_hostnames: true")
        self._add("backups.cue", "aws_dynamodb_table: orders: point_in_time_recovery: [{enabled: true}]")
        self.estate.apply(reason="Harden")

    def additions(self):
        self._add("additions.cue", _ADDITIONS)
        self.estate.apply(reason="Grow")

    def tags_on_everything(self):
        self._edit("providers.cue", '"Project": "shop"', '"Project": "shop", "Team": "core"')
        self.estate.apply(reason="Cost reports")

    def refactor(self):
        for old, new in (("aws_dynamodb_table", "tables"), ("aws_route_table", "routing")):
            for path in self.project.root.glob("*.cue"):
                self._edit(path.name, rf"(?<!#Resource\.)\b{old}\b", new, at_least=0)
            self._add(f"moved_{new}.cue", f'{new}: $from: "{old}"')
        self.estate.apply(reason="Shorter names")

    def failed_apply(self):
        self._edit("main.cue", '"t3.micro"', '"t3.large"')
        self._add("reports.cue", _REPORTS.replace("aws_route_table.", "routing."))
        with pytest.raises(ApplyFailed, match="1 failed, 1 skipped"):  # the subnet lies outside the VPC
            self.estate.apply(reason="Reports")

    def mended_apply(self):
        self._edit("reports.cue", "10.99.0.0", "10.20.30.0")
        self.estate.apply(reason="Reports, within the VPC")

    def change_by_hand(self):
        ec2, id_of = self.moto.client("ec2"), lambda address: self.project.attributes(address)["id"]
        ec2.create_tags(Resources=[id_of("aws_vpc.main")], Tags=[{"Key": "Owner", "Value": "on-call"}])
        ec2.delete_route(RouteTableId=id_of("routing.private"), DestinationCidrBlock="198.51.100.0/24")
        self._add("kept.cue", 'aws_vpc: main: tags: Owner: "on-call"')
        self.estate.apply(reason="Keep the tag, and bring the route back")

    def replacements(self):
        self._edit("main.cue", '"Web servers"', '"Public web servers"')
        self._edit("main.cue", "10.20.12.0/24", "10.20.13.0/24")
        self.estate.apply(reason="Renumber")

    def deletion(self):
        (self.project.root / "additions.cue").unlink(missing_ok=True)
        self._edit("main.cue", r"(?m)^tables: sessions: (?s:.*?)\n}\n", "")
        self.estate.apply(reason="No longer used")

    def narrower_access(self):
        self._edit("main.cue", "dynamodb:GetItem", "dynamodb:Query")
        self._edit("main.cue", r"(retention_in_days: +)14", r"\g<1>30")
        self._edit("main.cue", "10.20.8.0/21", "10.20.10.0/23")
        self.estate.apply(reason="Review")

    def _write(self, name, text):
        (self.project.root / name).write_text(text)

    def _add(self, name, body):
        self._write(name, f"package twin\n{body}\n")

    def _edit(self, name, pattern, replacement, at_least=1):
        text, count = re.subn(pattern, replacement, self.project.read(name))
        assert count >= at_least, f"{name} has no {pattern}"
        self._write(name, text)
