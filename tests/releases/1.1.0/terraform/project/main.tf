variable "greeting" { default = "Hello" }
variable "guests" { type = set(string) }

resource "random_password" "gate" { length = 12 }

module "card" {
  source   = "./card"
  for_each = var.guests
  name     = each.key
  text     = "${var.greeting}, ${each.key}!"
}

output "cards" { value = { for name, card in module.card : name => card.path } }

moved {
  from = random_password.door
  to   = random_password.gate
}
