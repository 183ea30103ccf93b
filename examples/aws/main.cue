// A web server in its own network, with a bucket that it may read.
// Credentials come from the environment, as they do for the AWS CLI.
package aws_example

import (
	"encoding/json"

	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/aws"
)

project: *"demo" | string @tag(project)

$aws: aws.#Provider & {
	$version: ">= 6.0"
	region:   "eu-west-1"
}

aws_vpc: main: $aws.#Resource.aws_vpc & {
	cidr_block: "10.0.0.0/16"
	tags: Name: project
}

aws_subnet: public: {
	for zone, index in {a: 1, b: 2} {
		(zone): $aws.#Resource.aws_subnet & {
			vpc_id:            aws_vpc.main.id
			cidr_block:        "10.0.\(index).0/24"
			availability_zone: "eu-west-1\(zone)"
		}
	}
}

aws_internet_gateway: main: $aws.#Resource.aws_internet_gateway & {
	vpc_id: aws_vpc.main.id
}

aws_security_group: web: $aws.#Resource.aws_security_group & {
	name:   "\(project)-web"
	vpc_id: aws_vpc.main.id
	ingress: [for port in [80, 443] {
		protocol:  "tcp"
		from_port: port
		to_port:   port
		cidr_blocks: ["0.0.0.0/0"]
	}]
}

aws_s3_bucket: assets: $aws.#Resource.aws_s3_bucket & {
	bucket: "\(project)-assets"
}

aws_iam_role: web: $aws.#Resource.aws_iam_role & {
	name: "\(project)-web"
	assume_role_policy: json.Marshal({
		Version: "2012-10-17"
		Statement: [{Effect: "Allow", Action: "sts:AssumeRole", Principal: Service: "ec2.amazonaws.com"}]
	})
}

aws_iam_role_policy: assets: $aws.#Resource.aws_iam_role_policy & {
	name: "assets"
	role: aws_iam_role.web.id
	policy: json.Marshal({
		Version: "2012-10-17"
		Statement: [{Effect: "Allow", Action: "s3:GetObject", Resource: "\(aws_s3_bucket.assets.arn)/*"}]
	})
}

aws_iam_instance_profile: web: $aws.#Resource.aws_iam_instance_profile & {
	name: "\(project)-web"
	role: aws_iam_role.web.name
}

image: $aws.#Data.aws_ami & {
	most_recent: true
	owners: ["amazon"]
	filter: [{name: "name", values: ["al2023-ami-2023*-x86_64"]}]
}

aws_instance: web: $aws.#Resource.aws_instance & {
	ami:                  image.id
	instance_type:        "t3.micro"
	subnet_id:            aws_subnet.public.a.id
	iam_instance_profile: aws_iam_instance_profile.web.name
	vpc_security_group_ids: [aws_security_group.web.id]
	$lifecycle: ignore_changes: ["ami"]
}

address: pravo.#Output & {value: aws_instance.web.private_ip}
