variable "name" { type = string }
variable "text" { type = string }

resource "random_pet" "host" {}

resource "local_file" "this" {
  filename = "out/${var.name}.txt"
  content  = templatefile("${path.module}/card.tftpl", { text = var.text, host = random_pet.host.id })
}

output "path" { value = local_file.this.filename }
