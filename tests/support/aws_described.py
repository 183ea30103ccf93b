"""What the AWS API itself says of the week's estate, apart from generated ids and times."""

import json
import re
from datetime import datetime

# Drawn by AWS, or counted up by each change.
_GENERATED = {
    *("RoleId", "PolicyId", "InstanceProfileId", "TableId", "Ipv6CidrBlockAssociationSet"),
    *("DefaultVersionId", "VersionId", "VersionNumber", "LatestVersionNumber", "DefaultVersion", "Version"),
    *("creationTime", "NumberOfDecreasesToday", "ResponseMetadata"),
}
_ID = re.compile(r"\b([a-z]+(?:-[a-z]+)*)-[0-9a-f]{8,17}\b")
_SUFFIX_OF_A_PREFIX = re.compile(r"(?<=-)\d{18}[0-9a-f]{8}")


def described(moto):
    """By kind. An id stands as its object's Name tag, so a reference to the wrong object shows."""
    found = {**_network(moto.client("ec2")), **_identities(moto.client("iam")), **_stores(moto)}
    names = dict(_names_in(found))

    def named(text):
        return _SUFFIX_OF_A_PREFIX.sub("…", _ID.sub(lambda id: names.get(id[0], f"some {id[1]}"), text))

    return {kind: _tidied(objects, named) for kind, objects in found.items()}


def _network(ec2):
    vpcs = [each for each in ec2.describe_vpcs()["Vpcs"] if not each["IsDefault"]]
    ids = [each["VpcId"] for each in vpcs]
    ours = {"Filters": [{"Name": "vpc-id", "Values": ids}]}
    for vpc in vpcs:
        vpc |= ec2.describe_vpc_attribute(VpcId=vpc["VpcId"], Attribute="enableDnsHostnames")
    templates = ec2.describe_launch_templates()["LaunchTemplates"]
    for template in templates:
        latest = {"LaunchTemplateId": template["LaunchTemplateId"], "Versions": ["$Latest"]}
        template["Latest"] = ec2.describe_launch_template_versions(**latest)["LaunchTemplateVersions"]
    return {
        "vpcs": vpcs,
        "subnets": ec2.describe_subnets(**ours)["Subnets"],
        "gateways": ec2.describe_internet_gateways()["InternetGateways"],
        "route tables": ec2.describe_route_tables(**ours)["RouteTables"],
        "security groups": ec2.describe_security_groups(**ours)["SecurityGroups"],
        "launch templates": templates,
    }


def _identities(iam):
    roles = [iam.get_role(RoleName=each["RoleName"])["Role"] for each in iam.list_roles()["Roles"]]
    for role in roles:
        name = {"RoleName": role["RoleName"]}
        role["Attached"] = iam.list_attached_role_policies(**name)["AttachedPolicies"]
        inline = iam.list_role_policies(**name)["PolicyNames"]
        role["Inline"] = [iam.get_role_policy(**name, PolicyName=each) for each in inline]
    arns = [each["Arn"] for each in iam.list_policies(Scope="Local")["Policies"]]
    policies = [iam.get_policy(PolicyArn=arn)["Policy"] for arn in arns]
    for policy in policies:
        policy |= iam.get_policy_version(PolicyArn=policy["Arn"], VersionId=policy["DefaultVersionId"])
    return {
        "roles": roles,
        "policies": policies,
        "profiles": iam.list_instance_profiles()["InstanceProfiles"],
    }


def _stores(moto):
    dynamodb, logs, ssm = map(moto.client, ("dynamodb", "logs", "ssm"))
    tables = [
        dynamodb.describe_table(TableName=name)["Table"] for name in dynamodb.list_tables()["TableNames"]
    ]
    for table in tables:
        table |= dynamodb.list_tags_of_resource(ResourceArn=table["TableArn"])
        table |= dynamodb.describe_continuous_backups(TableName=table["TableName"])
    groups = logs.describe_log_groups()["logGroups"]
    for group in groups:
        group |= logs.list_tags_log_group(logGroupName=group["logGroupName"])
    parameters = ssm.get_parameters_by_path(Path="/shop")["Parameters"]
    for each in parameters:
        each |= ssm.list_tags_for_resource(ResourceType="Parameter", ResourceId=each["Name"])
    return {"tables": tables, "log groups": groups, "parameters": parameters}


def _names_in(found):
    keys = ("LaunchTemplateId", "GroupId", "RouteTableId", "InternetGatewayId", "SubnetId", "VpcId")
    for each in (each for objects in found.values() for each in objects):
        tags = {tag["Key"]: tag["Value"] for tag in each.get("Tags", ())}
        if "Name" in tags:
            yield next(each[key] for key in keys if key in each), tags["Name"]


def _tidied(value, named):
    if isinstance(value, dict):
        kept = (
            key for key, item in value.items() if key not in _GENERATED and not isinstance(item, datetime)
        )
        return {key: _tidied(value[key], named) for key in sorted(kept)}
    if isinstance(value, list):
        return sorted(
            (_tidied(item, named) for item in value), key=lambda item: json.dumps(item, default=str)
        )
    return named(value) if isinstance(value, str) else value
