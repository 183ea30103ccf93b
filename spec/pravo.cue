// The definitions that deed itself gives meaning to.
package pravo

// A value to record at apply and to print. Its name is its path.
#Output: {
	$kind:        "output"
	value:        _
	description?: string
	sensitive?:   bool
}

// An environment variable, read on each plan and apply.
#Env: {
	$kind:    "env"
	name:     string
	default?: string
	// Hides what the variable holds, which is still recorded, sealed.
	sensitive?: bool
	value:      string
}

// An environment variable that is never recorded: its value is ephemeral.
#SecretEnv: {
	$kind: "secret_env"
	name:  string
	value: string
}

// The outputs of another estate, by their whole names: outputs["db.host"].
#RemoteOutputs: {
	$kind: "remote_outputs"
	state: #RemoteState
	outputs: {...}
}

// Where that estate is: its checkout and perhaps an environment, or its store and its id.
#RemoteState: {
	#StateSettings
	env?:    string
	store?:  string
	estate?: string
	// The variable that holds the store's address, for one with a password.
	store_env?: string
	key_file?:  string
	// The variable that holds its keyring's passphrase, if that is not DEED_PASSPHRASE.
	passphrase_env?: string
}

// A Terraform module. Its resources are below its own address: net.aws_vpc.this[0].
#TerraformModule: {
	$kind: "terraform_module"
	// A path from the project's root, a registry's address, a git URL or an HTTPS archive.
	source:   string
	version?: string
	inputs: {...}
	// By the module's names for them, such as aws or "aws.replica".
	providers?: [string]: _
	outputs: {...}
	$depends_on?: [..._]
	$from?: string | [...string]
}

// A rule that every plan must satisfy.
#Policy: {
	$kind:        "policy"
	rule:         #Plan
	description?: string
}

// Embed this in a module's definition to let an instance say where it was before.
#Movable: {$from?: string | [...string]}

// How old a read may be before the resource is read again.
#Age: "always" | "never" | =~"^[0-9]+(ms|s|m|h|d)$"

#Lifecycle: {
	create_before_destroy?: bool
	prevent_destroy?:       bool
	ignore_changes?: [...string]
	replace_triggered_by?: [..._]
	refresh?: #Age
}

// The top-level field $settings.
#Settings: {
	refresh?: #Age
	state?:   #StateSettings
}

#StateSettings: {
	backend?: "local" | "s3" | "http"
	path?:    string
	#S3Keys
	#HTTPKeys
}

#LocalState: {backend: "local", path?: string}
#S3State: {backend: "s3", #S3Keys}
#HTTPState: {backend: "http", #HTTPKeys}

#S3Keys: {
	bucket?:     string
	prefix?:     string
	region?:     string
	endpoint?:   string
	path_style?: bool
	profile?:    string
	access_key?: string
	secret_key?: string
	snapshot?:   bool
}

#HTTPKeys: {
	url?:       string
	token?:     string
	token_env?: string
	username?:  string
	password?:  string
}

// The plan document, as a policy sees it.
#Plan: {
	summary?: {add?: int, change?: int, destroy?: int, read?: int, ...}
	changes?: [...#Change]
	...
}

#Change: {addr?: string, mode?: string, type?: string, name?: string, action?: #Action, ...}

#Action: "create" | "update" | "replace" | "delete" | "read" | "open" | "call" | "move" | "no-op"

// Names a module for the viewer.
#Template: {
	$template: {name: string, title?: string, description?: string, inputs?: _}
	...
}
