package network

import (
	"encoding/json"

	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/local"
	"pravo.dev/providers/hashicorp/random"
)

// A network with one subnet in each zone.
#Network: {
	pravo.#Movable
	#local!:  local.#Provider
	#random!: random.#Provider
	dir!:     string
	prefix!:  =~#"^\d+\.\d+$"#
	zoneNames!: [string, ...string]

	id: #random.#Resource.random_id & {byte_length: 4}

	zones: {
		for index, name in zoneNames {
			(name): {
				cidr: "\(prefix).\(index).0/24"
				vlan: #random.#Resource.random_integer & {min: 100*index + 100, max: 100*index + 199}
				subnet: #local.#Resource.local_file & {
					filename: "\(dir)/net/\(name).json"
					content: json.Marshal({network: id.hex, range: cidr, tag: vlan.result})
				}
			}
		}
	}
}
