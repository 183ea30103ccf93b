package pki

import (
	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/tls"
)

// A self-signed root.
#Authority: {
	pravo.#Movable
	#tls!:         tls.#Provider
	organization!: string

	let owner = organization

	key: #tls.#Resource.tls_private_key & {algorithm: "ED25519"}
	cert: #tls.#Resource.tls_self_signed_cert & {
		private_key_pem: key.private_key_pem
		subject: [{common_name: "\(owner) root", organization: owner}]
		is_ca_certificate:     true
		validity_period_hours: 10 * 365 * 24
		allowed_uses: ["cert_signing"]
	}
}

// A server's key, and a certificate that the authority signs.
#Leaf: {
	#tls!:       tls.#Provider
	#authority!: _
	host!:       string

	key: #tls.#Resource.tls_private_key & {algorithm: "ED25519"}
	request: #tls.#Resource.tls_cert_request & {
		private_key_pem: key.private_key_pem
		subject: [{common_name: host}]
		dns_names: [host]
	}
	cert: #tls.#Resource.tls_locally_signed_cert & {
		cert_request_pem:      request.cert_request_pem
		ca_private_key_pem:    #authority.key.private_key_pem
		ca_cert_pem:           #authority.cert.cert_pem
		validity_period_hours: 90 * 24
		early_renewal_hours:   30 * 24
		allowed_uses: ["digital_signature", "server_auth"]
		$lifecycle: create_before_destroy: true
	}
}
