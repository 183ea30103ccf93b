"""A pretend AWS on loopback, and an estate to keep in it."""

import json
import zipfile

from moto_server import MotoServer
from support.twins import R

REGION = "eu-west-1"
_SERVICES = (
    "ec2",
    "s3",
    "s3control",
    "iam",
    "sts",
    "sqs",
    "sns",
    "dynamodb",
    "lambda",
    "route53",
    "logs",
    "ssm",
)


class Moto(MotoServer):
    @property
    def settings(self):
        skipped = ("metadata_api_check", "credentials_validation", "requesting_account_id")
        return {
            "region": REGION,
            "s3_use_path_style": True,
            **{f"skip_{name}": "true" if name == "metadata_api_check" else True for name in skipped},
            "endpoints": [dict.fromkeys(_SERVICES, self.url)],
        }

    def client(self, service):
        import boto3

        return boto3.client(service, region_name=REGION, endpoint_url=self.url)


def write_function(directory):
    with zipfile.ZipFile(directory / "function.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("main.py"), "def handle(event, context):\n    return event\n")


def policy(**statement):
    document = {"Statement": [{**statement, "Effect": "Allow"}], "Version": "2012-10-17"}
    return json.dumps(document, separators=(",", ":"), sort_keys=True)


def estate(edition, generation):
    """Another `edition` updates each resource in place, and another `generation` replaces each."""
    tags, name, vpc = {"Edition": str(edition)}, f"deed-{generation}", "${aws_vpc.a.id}"
    rules = [
        {"protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": ["10.0.0.0/8"]}
        for port in (22, 80 + edition)
    ]
    return [
        R("aws_vpc", "a", cidr_block=f"10.{generation}.0.0/16", tags=tags),
        R(
            "aws_subnet",
            "a",
            vpc_id=vpc,
            cidr_block=f"10.{generation}.1.0/24",
            availability_zone=f"{REGION}a",
            tags=tags,
        ),
        R("aws_route_table", "a", vpc_id=vpc, tags=tags),
        R("aws_security_group", "a", name=name, vpc_id=vpc, ingress=rules),
        R(
            "aws_instance",
            "a",
            ami="ami-12c6146b",
            instance_type="t3.micro",
            subnet_id="${aws_subnet.a.id}",
            vpc_security_group_ids=["${aws_security_group.a.id}"],
            tags=tags,
        ),
        R("aws_s3_bucket", "a", bucket=name).but(tags=tags if edition else None),  # moto drops a new one's
        R("aws_s3_object", "a", bucket="${aws_s3_bucket.a.id}", key="index.txt", content="hello", tags=tags),
        R(
            "aws_iam_role",
            "a",
            name=name,
            assume_role_policy=policy(Action="sts:AssumeRole", Principal={"Service": "lambda.amazonaws.com"}),
            tags=tags,
        ),
        R(
            "aws_iam_policy",
            "a",
            name=name,
            policy=policy(Action="s3:*", Resource="${aws_s3_bucket.a.arn}/*"),
            tags=tags,
        ),
        R("aws_sqs_queue", "a", name=name, tags=tags),
        R("aws_sns_topic", "a", name=name, display_name=f"edition {edition}"),
        R(
            "aws_dynamodb_table",
            "a",
            name=name,
            billing_mode="PAY_PER_REQUEST",
            hash_key="id",
            attribute=[{"name": "id", "type": "S"}],
            tags=tags,
        ),
        R(
            "aws_lambda_function",
            "a",
            function_name=name,
            role="${aws_iam_role.a.arn}",
            runtime="python3.12",
            handler="main.handle",
            filename="function.zip",
            environment=[{"variables": {"TOPIC": "${aws_sns_topic.a.arn}"}}],
            tags=tags,
        ),
        R("aws_route53_zone", "a", name=f"{name}.test", tags=tags),
        R("aws_cloudwatch_log_group", "a", name=name, retention_in_days=(1, 3, 5)[edition]),
        R("aws_ssm_parameter", "a", name=name, type="SecureString", value=f"s3cret-value-{edition}"),
    ]


def tamper(moto, objects):
    """Changes each of the estate's objects behind its tool's back. `objects`: attributes by type."""
    client, tag = moto.client, {"Key": "Edition", "Value": "by hand"}
    ids = {name: each["id"] for name, each in objects.items()}
    tagged = [ids[name] for name in ("aws_vpc", "aws_subnet", "aws_route_table", "aws_instance")]
    client("ec2").create_tags(Resources=tagged, Tags=[tag])
    client("ec2").revoke_security_group_ingress(
        GroupId=ids["aws_security_group"], IpProtocol="tcp", FromPort=22, ToPort=22, CidrIp="10.0.0.0/8"
    )
    client("s3").put_bucket_tagging(Bucket=ids["aws_s3_bucket"], Tagging={"TagSet": [tag]})
    client("s3").delete_object(Bucket=ids["aws_s3_bucket"], Key="index.txt")
    client("iam").tag_role(RoleName=ids["aws_iam_role"], Tags=[tag])
    client("iam").tag_policy(PolicyArn=ids["aws_iam_policy"], Tags=[tag])
    client("sqs").tag_queue(QueueUrl=ids["aws_sqs_queue"], Tags={"Edition": "by hand"})
    client("sns").set_topic_attributes(
        TopicArn=ids["aws_sns_topic"], AttributeName="DisplayName", AttributeValue="x"
    )
    client("dynamodb").tag_resource(ResourceArn=objects["aws_dynamodb_table"]["arn"], Tags=[tag])
    client("lambda").tag_resource(Resource=objects["aws_lambda_function"]["arn"], Tags={"Edition": "by hand"})
    client("route53").change_tags_for_resource(
        ResourceType="hostedzone", ResourceId=ids["aws_route53_zone"], AddTags=[tag]
    )
    client("logs").put_retention_policy(logGroupName=ids["aws_cloudwatch_log_group"], retentionInDays=30)
    # Not the tags' text, which deed would then hide as a copy of this secret.
    client("ssm").put_parameter(
        Name=ids["aws_ssm_parameter"], Value="s3cret of a hand", Type="SecureString", Overwrite=True
    )
