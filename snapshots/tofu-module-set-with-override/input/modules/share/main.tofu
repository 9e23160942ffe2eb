variable "principals" {
  type = list(string)
}

resource "terraform_data" "principal" {
  for_each = toset(var.principals)

  input = each.key
}

output "principals" {
  value = { for p in terraform_data.principal : p.input => p.id }
}
