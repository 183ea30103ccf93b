package kept

import (
	"pravo.dev/pravo"
	loc "pravo.dev/providers/hashicorp/local"
	rnd "pravo.dev/providers/hashicorp/random"
)

$random: rnd.#Provider
$local:  loc.#Provider

pet: $random.#Resource.random_pet & {length: 2}
password: $random.#Resource.random_password & {length: 12}
card: $local.#Resource.local_file & {filename: "out/card.txt", content: "Goodbye, \(pet.id)!"}
copy: $local.#Data.local_file & {filename: card.filename}
name: pravo.#Output & {value: pet.id}
