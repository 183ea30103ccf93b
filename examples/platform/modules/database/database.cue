package database

import (
	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/local"
	"pravo.dev/providers/hashicorp/random"
)

#Database: {
	pravo.#Movable
	#local!:  local.#Provider
	#random!: random.#Provider
	dir!:     string
	domain!:  string
	// The password is replaced whenever this changes.
	epoch!: string

	name: #random.#Resource.random_pet & {length: 2}
	password: #random.#Resource.random_password & {length: 24, special: false, keepers: rotated: epoch}

	// Secret, since the password is in it; and so is whatever is made from it.
	url: "postgres://app:\(password.result)@\(name.id).\(domain)/app"

	credentials: #local.#Resource.local_sensitive_file & {
		filename:        "\(dir)/database.url"
		content:         url
		file_permission: "0600"
	}
}
