package platform

import (
	"pravo.dev/pravo"

	"example.test/platform/modules/database"
	"example.test/platform/modules/network"
	"example.test/platform/modules/service"
)

// What runs in every region.
catalogue: {
	gateway: {replicas: 3}
	billing: {usesDatabase: true}
	orders: {usesDatabase: true, replicas: 2}
	search: {}
	mail: {}
}

#Region: {
	pravo.#Movable
	name:   string
	number: int

	let directory = "out/\(name)"
	let zone = "\(name).\(domain)"

	net: network.#Network & {
		#local:  $local
		#random: $random
		dir:     directory
		prefix:  "10.\(number)"
		zoneNames: ["a", "b", "c"]
	}

	db: database.#Database & {
		#local:  $local
		#random: $random
		dir:     directory
		domain:  zone
		epoch:   rotation.id
	}

	services: {
		for id, settings in catalogue {
			(id): service.#Service & settings & {
				#local:     $local
				#random:    $random
				#tls:       $tls
				#authority: authority
				dir:        "\(directory)/\(id)"
				host:       "\(id).\(zone)"
				networkId:  net.id.hex
				if settings.usesDatabase != _|_ {databaseUrl: db.url}
			}
		}
	}
}
