// Written by deed. Commit it; `deed init --upgrade` chooses versions again.
format: 1

providers: "hashicorp/local": {
	version: "2.9.0"
	hashes: "linux_amd64/conda-forge": "sha256:d06723ca6a61c5fc4259156af0c9788b5c5ca09bce9a343d9700f35114826c92"
}

providers: "hashicorp/random": {
	version: "3.9.0"
	hashes: "linux_amd64/conda-forge": "sha256:d502e018529db6294116ccee3cbae32208364ff47daaa02008ec9b773bfb255b"
}
