package service

import (
	"encoding/json"
	"strings"

	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/local"
	"pravo.dev/providers/hashicorp/random"
	"pravo.dev/providers/hashicorp/tls"

	"example.test/platform/modules/pki"
)

#Service: S={
	pravo.#Movable
	#local!:      local.#Provider
	#random!:     random.#Provider
	#tls!:        tls.#Provider
	#authority!:  _
	dir!:         string
	host!:        string
	networkId!:   string
	replicas:     *1 | int & >=1 & <=10
	usesDatabase: *false | bool
	if usesDatabase {databaseUrl!: string}

	port: #random.#Resource.random_integer & {min: 8000, max: 8999, keepers: name: host}
	token: #random.#Resource.random_bytes & {length: 32}
	identity: pki.#Leaf & {#tls: S.#tls, #authority: S.#authority, host: S.host}

	url: "https://\(host):\(port.result)"

	config: #local.#Resource.local_file & {
		filename: "\(dir)/config.json"
		content: json.Marshal({listen: url, network: networkId, instances: replicas, certificate: identity.cert.cert_pem})
	}

	secrets: #local.#Resource.local_sensitive_file & {
		filename:        "\(dir)/secrets.env"
		file_permission: "0600"
		content: strings.Join([
			"API_TOKEN=\(token.hex)",
			"TLS_KEY=\(json.Marshal(identity.key.private_key_pem))",
			if usesDatabase {"DATABASE_URL=\(S.databaseUrl)"},
		], "\n")
	}
}
