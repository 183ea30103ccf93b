package hello

import (
	"pravo.dev/pravo"
	loc "pravo.dev/providers/hashicorp/local"
	rnd "pravo.dev/providers/hashicorp/random"
)

$random: rnd.#Provider
$local:  loc.#Provider

greeting: "Hello"

pet: $random.#Resource.random_pet & {length: 2}

password: $random.#Resource.random_password & {length: 20, special: false}

// Reading pet.id makes this file wait for the pet.
card: $local.#Resource.local_file & {
	filename: "out/card.txt"
	content:  "\(greeting), \(pet.id)!\n"
}

// The password is secret, and so is whatever is made from it.
login: $local.#Resource.local_file & {
	filename:        "out/login.env"
	file_permission: "0600"
	content:         "USER=\(pet.id)\nPASSWORD=\(password.result)\n"
}

name: pravo.#Output & {value: pet.id}
