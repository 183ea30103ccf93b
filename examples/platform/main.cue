// A small platform: one certificate authority and, in each region, a network, a database and some services.
// Its files land in ./out, so it needs no account anywhere.
package platform

import (
	"encoding/json"

	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/local"
	"pravo.dev/providers/hashicorp/random"
	"pravo.dev/providers/hashicorp/time"
	"pravo.dev/providers/hashicorp/tls"

	"example.test/platform/modules/pki"
)

$local:  local.#Provider
$random: random.#Provider
$time:   time.#Provider
$tls:    tls.#Provider

// deed apply -t env=prod
env: *"dev" | "prod" @tag(env)

domain: "\(env).example.test"

authority: pki.#Authority & {
	#tls:         $tls
	organization: "Example"
	key: $lifecycle: prevent_destroy: env == "prod"
}

trust: $local.#Resource.local_file & {filename: "out/ca.pem", content: authority.cert.cert_pem}

// Every database password is replaced when this rolls over.
rotation: $time.#Resource.time_rotating & {rotation_days: 90}

regions: [Name=string]: #Region & {name: Name}
regions: eu: number: 1
regions: us: number: 2

inventory: $local.#Resource.local_file & {
	filename: "out/inventory.json"
	content: json.Marshal({
		for name, region in regions {
			(name): {for id, service in region.services {(id): service.url}}
		}
	})
}

gateways: pravo.#Output & {
	description: "Where traffic enters each region"
	value: {for name, region in regions {(name): region.services.gateway.url}}
}

admin_password: pravo.#Output & {value: regions.eu.db.password.result, sensitive: true}
